import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import { StartupError } from '../../startup-error.ts';
import type { Logger } from '../../telemetry/logger.ts';
import { claimFolder } from './folder.ts';
import type { FromThread, ToThread } from './thread.ts';

const closeLimitMs = 5000;

export interface Embedded {
  /** A port for one `embeddedClient`, in this thread or transferred to another. */
  connect(): MessagePort;
  /** Rolls back any open transaction and frees the folder. Clients reject from then on. */
  close(): Promise<void>;
}

function crash(error: Error): never {
  throw error;
}

/**
 * Runs PGlite on a thread of its own. If that thread dies, every call rejects and `onDeath` is called. By default
 * that ends the process, as only a new start can recover the database.
 */
export async function startEmbedded(
  folder: string,
  logger: Logger,
  onDeath: (error: Error) => void = crash,
): Promise<Embedded> {
  const { dataFolder, release } = await claimFolder(folder);
  const worker = new Worker(new URL('./thread.js', import.meta.url), {
    workerData: dataFolder,
    // With less, deep recursion overflows the thread's stack before Postgres sees it coming and refuses the statement.
    resourceLimits: { stackSizeMb: 64 },
  });
  let reason = 'its thread ended';
  let closing = false;
  let running = true;

  worker.on('error', (error) => {
    reason = error.message;
  });
  const exited = new Promise((resolve) => worker.once('exit', resolve)).then(() => {
    running = false;
    release();
  });
  const ready = new Promise<boolean>((resolve) => {
    worker.on('message', (message: FromThread) => {
      if (message.kind === 'ready') resolve(true);
      else if (message.kind === 'dying') reason = message.reason;
      else if (!closing) logger.warn({ reason: message.reason }, 'Upkeep of the embedded database failed');
    });
  });
  if (!(await Promise.race([ready, exited]))) {
    throw new StartupError(
      `The embedded database in ${dataFolder} did not start (${reason}).`,
      'Check that the disk has room and that this user owns HUBBUB_DATA_DIR, or restore the folder from a backup.',
    );
  }
  void exited.then(() => {
    if (closing) return;
    logger.fatal({ reason }, 'The embedded database stopped');
    process.nextTick(
      onDeath,
      new Error(`The embedded database stopped (${reason}). Start Hubbub again to recover it.`),
    );
  });

  return {
    connect() {
      const { port1, port2 } = new MessageChannel();
      if (running) worker.postMessage({ kind: 'connect', port: port1 } satisfies ToThread, [port1]);
      else port1.close();
      return port2;
    },
    async close() {
      if (!closing) worker.postMessage({ kind: 'close' } satisfies ToThread);
      closing = true;
      // A statement cannot be interrupted. Ending the thread loses nothing that was committed.
      const limit = setTimeout(() => void worker.terminate(), closeLimitMs);
      await exited;
      clearTimeout(limit);
    },
  };
}
