import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, Hubbub } from '../support/hubbub.ts';
import { MAIN } from '../support/node.ts';

const hubbub = new Hubbub();
beforeAll(() => hubbub.prepare({ config: { features: [] } }));
afterAll(() => hubbub.destroy());

/** `script`, from util-linux, gives its command a terminal. */
async function startInTerminal(env = {}) {
  const child = spawn('script', ['--quiet', '--command', 'exec "$NODE" "$MAIN" start', '/dev/null'], {
    cwd: hubbub.folder,
    env: { PATH: process.env.PATH, NODE: process.execPath, MAIN, ...hubbub.env, ...env },
  });
  await once(child, 'spawn');
  const ended = once(child, 'close');
  onTestFinished(async () => {
    if (child.exitCode === null) child.stdin.write('\x03');
    await ended;
  });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
  await eventually(() => expect(output).toContain('Try it'), 55_000);
  return output;
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux('a terminal gets a link that signs in with every staff role', async () => {
  const [, address, token] = /(http:\S+)\/console#token=(\S+)/.exec(await startInTerminal());
  const response = await fetch(`${address}/v1/console`, { headers: { authorization: `Bearer ${token}` } });
  expect((await response.json()).user.roles.toSorted()).toEqual(['admin', 'agent', 'moderator']);
});

// It is not one of the usual loopback names, and yet nothing outside this machine can reach the test's server.
onLinux('a terminal gets no token when the node listens on another address', async () => {
  const output = await startInTerminal({ HOST: '127.0.0.2' });
  expect(output).toMatch(/Console: http:\S+\/console\s/);
  expect(output).not.toContain('eyJ');
});

test('a pipe gets no token, but a command for one that works as printed, from any folder', async () => {
  const node = await hubbub.addNode({ HUBBUB_SECRET: '', HUBBUB_ROUTES: 'admin' });
  expect(node.output).toContain(`Console: ${node.url}/console\n`);
  expect(node.output).not.toContain('eyJ');
  const [, command] = /this command:\n(.+)/.exec(node.output);
  const { stdout } = await promisify(exec)(command, { cwd: tmpdir(), env: { PATH: process.env.PATH } });
  const { body } = await node.get('/v1/console', { token: stdout.trim() });
  expect(body.user.roles.toSorted()).toEqual(['admin', 'agent', 'moderator']);
});
