// Needs the npm registry, for Hubbub's dependencies.
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../support/databases.ts';
import { eventually } from '../support/hubbub.ts';
import { HubbubNode, SECRET } from '../support/node.ts';
import { CHECKOUT, shell } from '../support/project.ts';

const INSTALL_LIMIT_MS = 900_000;
// Packing rebuilds dist, which other tests are using, so it happens in a copy.
const copy = mkdtempSync(join(tmpdir(), 'hubbub-copy-'));
afterAll(() => rmSync(copy, { recursive: true, force: true }));
beforeAll(async () => {
  const files = (await shell('git ls-files -z --cached --others --exclude-standard', CHECKOUT)).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(copy, file));
  }
  const identity = '-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false';
  await shell(`git init -q && git add -A && git ${identity} commit -qm copy`, copy);
});

const dependencyIn = (folder: string) =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')).dependencies.hubbub;

async function installAndUse(folder: string, spec: string) {
  await shell(`npm init -y && npm install --engine-strict --prefer-offline '${spec}'`, folder);
  const installedBy = dependencyIn(folder);
  await shell('npx --no -- hubbub init && npm install --engine-strict --prefer-offline', folder);
  expect(dependencyIn(folder)).toBe(installedBy);
  expect(await shell('npm test', folder)).toMatch(/pass 1\b/);
  // With the libraries checked too, a declaration that needs one of our devDependencies is an error.
  writeFileSync(join(folder, 'standard.ts'), "export { standardFeatures } from 'hubbub/features';");
  await shell('npm run typecheck -- --skipLibCheck false', folder);

  const node = new HubbubNode({ PORT: '0' }, folder, ['node_modules/.bin/hubbub', 'start']);
  onTestFinished(async () => void (await node.stop('SIGKILL')));
  await node.start();
  const token = (await shell('npx --no -- hubbub token ann', folder)).trim();
  const socket = await node.socket();
  await socket.ask({ type: 'auth', token }, 'ready');
  await socket.subscribe('counter:visits');
  const { status, body } = await node.request('POST', '/v1/actors/counter/visits/add', { token, body: { amount: 2 } });
  expect(status).toBe(202);
  const outcome = await socket.frame(({ type }) => type === 'outcome');
  expect(outcome).toMatchObject({ eventId: body.eventId, status: 'applied', result: { total: 2 } });
  await eventually(() => expect(socket.events).toEqual([{ kind: 'counter.changed', total: 2 }]));
  const { body: page } = await node.get('/console');
  const scripts = [...page.matchAll(/<script[^>]* src="(.+?)"/g)].map(
    ([, path]) => new URL(path, `${node.url}/console`).pathname,
  );
  expect(scripts).toEqual(['/widgets/comments.js', '/widgets/chat.js', '/console/main.js']);
  for (const path of scripts) {
    expect((await node.get(path)).body).toMatch(/^\/\*! Hubbub/);
  }
  expect(await node.stop()).toBe(0);
}

test('the tarball works in an empty folder', { timeout: INSTALL_LIMIT_MS }, async () => {
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
  const tarball = join(copy, (await shell('npm pack --silent', copy)).trim());
  const folder = temporaryFolder();
  await installAndUse(folder, tarball);

  writeFileSync(join(folder, 'standard.json'), '{}');
  const env = { PORT: '0', HUBBUB_SECRET: SECRET, HUBBUB_CONFIG: 'standard.json', HUBBUB_DATA_DIR: 'standard' };
  const kind = { program: process.env.HUBBUB_TEST_NODE ?? process.execPath, ready: /listening on (\S+)\n/ };
  const node = new HubbubNode(env, folder, ['node_modules/.bin/hubbub', 'start'], kind);
  onTestFinished(async () => void (await node.stop('SIGKILL')));
  await node.start();
  await node.settle('POST', '/v1/targets/t/comments', { as: 'ann', body: { text: 'Hello' } });
  await eventually(async () =>
    expect((await node.get('/v1/targets/t/comments')).body.items).toMatchObject([{ text: 'Hello' }]),
  );
  expect(await node.stop()).toBe(0);

  await shell('npx --no -- hubbub init nested/app', folder);
  const nested = join(folder, 'nested/app');
  expect(join(nested, dependencyIn(nested).replace('file:', ''))).toBe(tarball);
});

test('a git URL builds itself, and works in a CommonJS project', { timeout: INSTALL_LIMIT_MS }, async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'index.js'), 'module.exports = {};');
  await installAndUse(folder, `git+${pathToFileURL(copy)}`);
  expect(readFileSync(join(folder, 'package.json'), 'utf8')).not.toContain('"module"');
});
