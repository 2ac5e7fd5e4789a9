import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { temporaryFolder } from './databases.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** A folder outside the checkout with these files, in which Hubbub and its tools are linked rather than installed. */
export function linkedProject(files: Record<string, string> = {}) {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'node_modules/.bin'), { recursive: true });
  const link = (target: string, name: string) =>
    symlinkSync(join(CHECKOUT, target), join(folder, 'node_modules', name));
  link('.', 'hubbub');
  link('dist/cli/main.js', '.bin/hubbub');
  for (const name of ['@types', '.bin/tsx', '.bin/tsc']) link(`node_modules/${name}`, name);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** Runs a line as a user would type it, and gives its output. A failure shows all that it printed. */
export async function shell(line: string, cwd: string, env: Record<string, string> = {}) {
  // What `npm test` tells its children would point the inner npm back at the checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
  const quiet = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_update_notifier: 'false' };
  const options = { cwd, env: { ...Object.fromEntries(inherited), ...quiet, ...env }, timeout: 600_000 };
  const { stdout } = await promisify(execFile)('sh', ['-ec', line], options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}
