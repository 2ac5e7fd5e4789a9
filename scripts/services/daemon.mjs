// A daemon is a background process with a folder of its own, which holds its pid and its log.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from './programs.mjs';

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 30_000;

export async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** Pids are reused, so a recorded one counts only while its command line still names the daemon's folder. */
async function runningPid(folder) {
  if (!existsSync(join(folder, 'pid'))) return undefined;
  const pid = readFileSync(join(folder, 'pid'), 'utf8');
  const commandLine = await run('ps', ['-ww', '-o', 'args=', '-p', pid]).catch((error) => {
    if (error.code === 1) return '';
    throw error;
  });
  return commandLine.includes(`${folder}/`) ? Number(pid) : undefined;
}

/**
 * Starts the daemon unless it is running, then waits until `answers` resolves with true.
 * `prepare` resolves with `{ program, args, options }`; one of the arguments must be a path inside `folder`.
 */
export async function startDaemon({ folder, port, prepare, answers }) {
  const logFile = join(folder, 'log');
  if (!(await runningPid(folder))) {
    if (await isListening(port)) throw new Error(`Another program is listening on port ${port}. Stop it first.`);
    const { program, args, options } = await prepare();
    const log = openSync(logFile, 'w');
    const child = spawn(program, args, { cwd: folder, detached: true, stdio: ['ignore', log, log], ...options });
    closeSync(log);
    await once(child, 'spawn');
    writeFileSync(join(folder, 'pid'), String(child.pid));
    child.unref();
  }
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!(await answers().catch(() => false))) {
    if (performance.now() > deadline || !(await runningPid(folder))) {
      throw new Error(`It did not start. ${logFile} ends with:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);
    }
    await sleep(200);
  }
}

/** Resolves, once it has ended, with whether it was running. */
export async function stopDaemon(folder, signal = 'SIGINT') {
  const pid = await runningPid(folder);
  if (pid) process.kill(pid, signal);
  const deadline = performance.now() + STOP_TIMEOUT_MS;
  while (await runningPid(folder)) {
    if (performance.now() > deadline) process.kill(pid, 'SIGKILL');
    await sleep(100);
  }
  rmSync(join(folder, 'pid'), { force: true });
  return pid !== undefined;
}
