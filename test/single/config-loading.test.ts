import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { seedEmbedded } from '../support/databases.ts';
import { HubbubNode, runCommand } from '../support/node.ts';
import { linkedProject } from '../support/project.ts';

const project = (type: string, config: string, others = {}) =>
  linkedProject({ 'package.json': JSON.stringify({ type }), 'hubbub.config.ts': config, ...others });

/** Ends a start that got past its config. */
const NO_DATABASE = { HUBBUB_DATA_DIR: '/dev/null/data' };

async function refusal(folder: string, env = {}) {
  const { code, stderr } = await runCommand(['start'], { PORT: '0', ...env }, folder);
  expect(code).toBe(1);
  expect(stderr).not.toMatch(/^ +at /m);
  return stderr;
}

describe.each(['module', 'commonjs'])('hubbub start in a %s folder', (type) => {
  test('names the actor, the remedy and the line of a mistake', async () => {
    const cart = `import { defineActor, Type } from 'hubbub';

      export const cart = defineActor({ name: 'cart', messages: { add: { schema: Type.Object({}), async handle() {} } } });`;
    const config = "import { cart } from './cart.ts'; export default { features: [{ name: 'shop', actors: [cart] }] };";
    expect(await refusal(project(type, config, { 'cart.ts': cart }))).toMatch(
      /^hubbub: Actor "cart": .*"add" is async.*into an effect.*cart\.ts:3\)/,
    );
  });

  test('runs TypeScript on the one copy of Hubbub that serves it', async () => {
    const config = `import { defineRoute, Problem, Type } from 'hubbub';
      enum Answer { Same = 'same', Other = 'other' }
      const handle = async (): Promise<Answer> => ((await import('hubbub')).Problem === Problem ? Answer.Same : Answer.Other);
      const route = defineRoute({ path: '/copy', summary: '', allow: 'anyone', response: Type.String(), handle });
      export default { features: [{ name: 'copies', routes: [route] }] };`;
    const folder = project(type, config);
    await seedEmbedded(join(folder, '.hubbub'));
    const node = new HubbubNode({ PORT: '0' }, folder);
    onTestFinished(() => void node.process.kill('SIGKILL'));
    await node.start();
    expect((await node.get('/copy')).body).toBe('same');
    expect(await node.stop()).toBe(0);
  });
});

test.each([
  ['does not parse', 'export default {,};', /cannot be loaded.*hubbub\.config\.ts:1.*Correct the file/s],
  ['throws', '\nthrow new Error("No key is set");', /cannot be loaded: No key is set \(at .*hubbub\.config\.ts:2\)/],
  ['has no default export', 'export const config = {};', /is not an object\. Write: export default defineConfig/],
  ['has an unknown key', 'export default { features: [], origin: [] };', /config\.origin is not a known.*origins/],
])('a config that %s is explained', async (_, config, explanation) => {
  expect(await refusal(project('module', config))).toMatch(explanation);
});

test('a config that is named but absent is not passed over', async () => {
  expect(await refusal(linkedProject(), { HUBBUB_CONFIG: 'absent.ts' })).toMatch(/absent\.ts, which does not exist/);
});

test.each([
  ['hubbub.config.json', '{ "origin": [] }', /config\.origin is not a known/],
  ['hubbub.config.JSON', '{ "origin": [] }', /config\.origin is not a known/],
  ['hubbub.config.js', 'module.exports = { origin: [] };', /config\.origin is not a known/],
  ['hubbub.config.yaml', 'origins: []', /hubbub\.config\.yaml cannot be loaded: It must be a \.ts, \.js or \.json/],
  ['hubbub.config.json', Buffer.from('{ "origins": ["http://schei\xdfe"] }', 'latin1'), /not saved as UTF-8/],
  ['hubbub.config.ts', Buffer.from('export default {}; // schei\xdfe', 'latin1'), /not saved as UTF-8/],
  ['hubbub.config.json', '{ "secret": hunter2 }', /^(?!.*hunter2).*cannot be loaded: Unexpected token/],
])('%s in the working folder is read, or the start names the cause (%#)', async (name, content, explanation) => {
  expect(await refusal(linkedProject({ [name]: content }), NO_DATABASE)).toMatch(explanation);
});

test('of two configs in the working folder, neither is passed over', async () => {
  const folder = linkedProject({ 'hubbub.config.ts': 'export default {};', 'hubbub.config.json': '{}' });
  expect(await refusal(folder, NO_DATABASE)).toMatch(/hubbub\.config\.json and hubbub\.config\.ts.*HUBBUB_CONFIG/);
});
