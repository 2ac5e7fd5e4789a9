// Runs a node as a child process, and replaces it whenever a source file is saved.

import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { watch } from 'chokidar';
import { readEnvironment } from '../platform/settings/environment.ts';
import { StartupError } from '../platform/startup-error.ts';

const SOURCE = /\.([cm]?[jt]sx?|json|sql|csv)$/;
/** An editor saves in several steps, and a checkout changes many files. */
const QUIET_MS = 100;
/** A node that is stuck loading its config never hears a polite signal. */
const STOP_LIMIT_MS = 10_000;

export interface DevOptions {
  /** The script and the arguments that start a node. */
  command: [string, ...string[]];
  /** Besides the config's own. */
  folders: string[];
  signal: AbortSignal;
  say(line: string): void;
}

async function stop(child: ChildProcess): Promise<void> {
  if (!child.kill('SIGTERM')) return;
  const limit = setTimeout(() => child.kill('SIGKILL'), STOP_LIMIT_MS);
  await once(child, 'exit');
  clearTimeout(limit);
}

function watchSources(folders: string[]) {
  const { configPath, dataDir } = readEnvironment(process.env);
  const roots = [configPath ? dirname(configPath) : '.', ...folders].map((folder) => resolve(folder));
  const missing = roots.find((root) => !existsSync(root));
  if (missing) throw new StartupError(`Cannot watch ${missing}, which does not exist.`, 'Correct the path.');
  return watch(roots, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored(path, stats) {
      if (roots.includes(resolve(path))) return false;
      if (resolve(path) === dataDir || /^(\.|node_modules$)/.test(basename(path))) return true;
      return stats?.isFile() === true && !SOURCE.test(path);
    },
  });
}

export async function restartOnSave({ command: [script, ...args], folders, signal, say }: DevOptions): Promise<void> {
  const watcher = watchSources(folders);
  const aborted = once(signal, 'abort');
  try {
    await once(watcher, 'ready');
    while (!signal.aborted) {
      // Listening begins before the child reads anything, so no save falls between two runs.
      const saved = once(watcher, 'all');
      const child = fork(script, args);
      const onExit = () => signal.aborted || say('Hubbub has stopped. It starts again when you save a file.');
      child.once('exit', onExit);
      const [, path] = await Promise.race([saved, aborted]);
      child.off('exit', onExit);
      if (path) say(`${relative('.', path)} changed. Restarting.`);
      await Promise.all([stop(child), delay(QUIET_MS)]);
    }
  } finally {
    await watcher.close();
  }
}
