import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MAIN } from '../support/node.ts';
import { linkedProject } from '../support/project.ts';

const CONFIG = `import { defineRoute, Type } from 'hubbub';
import { word } from './word.mjs';
const route = defineRoute({ path: '/word', summary: '', allow: 'anyone', response: Type.String(), handle: () => word });
export default { features: [{ name: 'words', routes: [route] }] };`;

test('hubbub dev shows the error of a config, starts at each save, and leaves no node behind', async () => {
  const cwd = linkedProject({ 'hubbub.config.mjs': CONFIG });
  const dev = spawn(process.execPath, [MAIN, 'dev'], { cwd, env: { PORT: '0' } });
  onTestFinished(() => void dev.kill());
  let output = '';
  for (const stream of [dev.stdout, dev.stderr]) stream.on('data', (chunk) => (output += chunk));
  const addresses = () => output.match(/(?<=listening on )\S+/g) ?? [];
  const word = async () => (await fetch(`${addresses().at(-1)}/word`)).json();
  const patiently = { timeout: 40_000 };

  await expect.poll(() => output, patiently).toMatch(/cannot be loaded.*word\.mjs.*starts again when you save/s);
  for (const saved of ['one', 'two']) {
    writeFileSync(join(cwd, 'word.mjs'), `export const word = '${saved}';`);
    await expect.poll(word, patiently).toBe(saved);
  }
  // What a node writes to its data folder restarts nothing.
  expect(addresses()).toHaveLength(2);

  dev.kill('SIGKILL');
  // The node shares these pipes, which close only when it has gone too.
  await once(dev, 'close');
  await expect(word()).rejects.toThrow();
}, 120_000);
