// Runs the unfinished erasures on the node that owns partition 0. Two nodes at once would only repeat work.

import { toError } from '../../platform/errors.ts';
import { Pump } from '../../platform/pump.ts';
import type { Telemetry } from '../../platform/telemetry/telemetry.ts';
import type { Processor } from '../../processor/processor.ts';
import type { Erasure } from '../../store/erasures.ts';
import { loadUnfinishedErasures, noteErasure } from '../../store/erasures.ts';
import type { ErasureServices } from './erase-user.ts';
import { eraseUser } from './erase-user.ts';

export const ERASURES_TOPIC = 'erasures';
const POLL_EVERY_MS = 2000;
/** Those that wait for an operator do not count. */
const AT_ONCE = 4;
const AT_MOST = 32;

export function startEraser(
  options: ErasureServices & { telemetry: Telemetry },
  processor: Processor,
): () => Promise<void> {
  const { db, shared } = options.backends;
  const { logger } = options.telemetry;
  const running = new Map<string, AbortController>();

  async function run(erasure: Erasure): Promise<void> {
    const stopping = new AbortController();
    running.set(erasure.id, stopping);
    try {
      await eraseUser({ ...options, erasure, signal: stopping.signal });
      logger.info({ erasure: erasure.id }, 'a user was erased');
      pump.wake();
    } catch (error) {
      if (stopping.signal.aborted) return;
      logger.warn({ err: error, erasure: erasure.id }, 'an erasure failed and will start again');
      await noteErasure(db, erasure.id, undefined, toError(error).message).catch(() => {});
    } finally {
      running.delete(erasure.id);
    }
  }

  const abortAll = () => {
    for (const stopping of running.values()) stopping.abort();
  };
  const pump = new Pump('erasure', logger, async () => {
    if (!processor.workers().some(({ partitions }) => partitions.includes(0))) {
      abortAll();
      return { againInMs: POLL_EVERY_MS };
    }
    const due = await loadUnfinishedErasures(db, AT_ONCE, AT_MOST);
    for (const erasure of due) if (!running.has(erasure.id)) void run(erasure);
    return { againInMs: POLL_EVERY_MS };
  });
  const stopListening = shared.bus.subscribe(ERASURES_TOPIC, () => pump.wake());
  pump.wake();

  return async () => {
    stopListening();
    await pump.stop();
    abortAll();
  };
}
