// The entry of the thread that runs PGlite, whose statements block whichever thread they are on.
import { setTimeout as sleep } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openDurablePglite } from './durable-pglite.ts';
import { EmbeddedServer } from './server.ts';
import { keepUp, upkeepIntervalMs } from './upkeep.ts';

export type ToThread = { kind: 'connect'; port: MessagePort } | { kind: 'close' };
export type FromThread = { kind: 'ready' } | { kind: 'upkeep failed' | 'dying'; reason: string };

const parent = parentPort as MessagePort;
const tell = (message: FromThread) => parent.postMessage(message);

const pglite = await openDurablePglite(workerData as string, (reason) => {
  tell({ kind: 'dying', reason });
  // In a worker this ends only the thread, and nothing can catch it.
  process.exit(1);
});
const server = new EmbeddedServer(pglite);
const own = server.connect();

parent.on('message', (message: ToThread) => {
  if (message.kind === 'connect') server.accept(message.port);
  else void server.close().then(() => process.exit(0));
});
tell({ kind: 'ready' });

for (;;) {
  await sleep(upkeepIntervalMs);
  await keepUp(own).catch((error: Error) => tell({ kind: 'upkeep failed', reason: error.message }));
}
