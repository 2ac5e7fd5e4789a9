import { LRUCache } from 'lru-cache';
import { Pump } from '../../platform/pump.ts';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import type { Telemetry } from '../../platform/telemetry/telemetry.ts';
import { Blame } from '../../platform/workers/blame.ts';
import type { StartWorker } from '../../platform/workers/worker.ts';
import type { Failure } from '../../store/delivery.ts';
import { onHint, relayReport, type WorkerReport } from '../../store/hints.ts';
import type { StreamWorkerInput } from './stream-worker.ts';

const LOOK_EVERY_MS = 250;
const MAX_CONDEMNED = 10_000;

export type StartStreamWorker = StartWorker<StreamWorkerInput, WorkerReport>;

interface StreamsServices {
  startStreamWorker: StartStreamWorker;
  owned(): number[];
  bus: Bus;
  telemetry: Telemetry;
}

/** The main thread's side of the worker that runs consumers and sinks. Gives the function that stops it. */
export function startStreams({ startStreamWorker, owned, bus, telemetry }: StreamsServices): () => Promise<void> {
  const blame = new Blame();
  // The worker meets a record between steps, so a verdict must outlast the next step.
  const condemned = new LRUCache<string, Failure>({ max: MAX_CONDEMNED });
  const stirred = new Set<string>();
  const pump = new Pump('streams', telemetry.logger, async () => {
    for (const [id, { hung, message }] of blame.guilty) {
      condemned.set(id, { code: hung ? 'handler_hung' : 'worker_died', message });
    }
    const input = { owned: owned(), sinks: [...stirred], condemned: new Map(condemned) };
    stirred.clear();
    relayReport(await blame.watch(worker.step(input)), bus, telemetry);
    return { againInMs: LOOK_EVERY_MS };
  });
  const worker = startStreamWorker('streams', () => pump.wake());
  const stopListening = onHint(bus, 'sinks', (sinks) => {
    for (const sink of sinks) stirred.add(sink);
    pump.wake();
  });
  pump.wake();
  return async () => {
    stopListening();
    await pump.stop();
    await worker.close();
  };
}
