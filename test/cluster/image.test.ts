// No container is started: the image's folder is laid out as the Dockerfile has it.
import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createDatabase, temporaryFolder } from '../support/databases.ts';
import { HubbubNode, runCommand, SECRET } from '../support/node.ts';
import { CHECKOUT } from '../support/project.ts';

const asOnAlpine = { PORT: '0', NODE_OPTIONS: `--require "${join(CHECKOUT, 'test/support/without-file-lock.cjs')}"` };

function layOutImage() {
  const app = temporaryFolder();
  for (const name of ['package.json', 'dist']) cpSync(join(CHECKOUT, name), join(app, name), { recursive: true });
  mkdirSync(join(app, 'node_modules'));
  for (const name of readdirSync(join(CHECKOUT, 'node_modules'))) {
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(app, 'node_modules', name));
  }
  execSync(/^RUN (ln -s \S+ node_modules\/hubbub)/m.exec(readFileSync('Dockerfile', 'utf8'))[1], { cwd: app });
  return app;
}

test("a config that is added to the image finds Hubbub, and Postgres needs none of the embedded database's modules", async () => {
  const app = layOutImage();
  mkdirSync(join(app, 'config'));
  writeFileSync(join(app, 'config/package.json'), '{ "name": "mine", "type": "module" }');
  writeFileSync(
    join(app, 'config/hubbub.config.ts'),
    "import { defineConfig } from 'hubbub'; export default defineConfig({ origins: ['https://example.org'] });",
  );
  const [, config] = /^ENV HUBBUB_CONFIG=(.*)$/m.exec(readFileSync('docs/deployment.md', 'utf8'));
  const database = await createDatabase();
  onTestFinished(database.drop);
  const env = { ...asOnAlpine, HUBBUB_SECRET: SECRET, HUBBUB_CONFIG: config, DATABASE_URL: database.url };
  const node = new HubbubNode(env, app, ['dist/cli/main.js', 'start']);
  onTestFinished(async () => void (await node.stop('SIGKILL')));
  await node.start();
  const { headers } = await node.get('/v1/targets/t/comments', { headers: { origin: 'https://example.org' } });
  expect(headers.get('access-control-allow-origin')).toBe('https://example.org');
});

test('where its native module does not load, the embedded database names the way out', async () => {
  const { code, stderr } = await runCommand(['start'], asOnAlpine, temporaryFolder());
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^hubbub: .*Alpine.*Set DATABASE_URL/)]);
});
