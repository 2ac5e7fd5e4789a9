import { gatherMs } from '../platform/gather.ts';
import { Pump } from '../platform/pump.ts';
import type { Bus } from '../platform/redis/shared-tier.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { Blame } from '../platform/workers/blame.ts';
import type { StartWorker } from '../platform/workers/worker.ts';
import { onHint, relayReport } from '../store/hints.ts';
import type { ProjectionWorkerInput, ProjectionWorkerResult } from './projection-worker.ts';

const POLL_EVERY_MS = 500;
/** Larger batches merge more changes to each row and channel. */
const LONGEST_GATHER_MS = 200;
/** Each new try costs the worker's other projections a restart, so tries grow rare. */
const FIRST_SUSPENSION_MS = 60_000;
const LONGEST_SUSPENSION_MS = 3_600_000;

export interface ProjectionsServices {
  names: readonly string[];
  workerCount: number;
  startProjectionWorker: StartWorker<ProjectionWorkerInput, ProjectionWorkerResult>;
  bus: Bus;
  telemetry: Telemetry;
}

export interface Projections {
  /** Looks for work now, as after a rebuild was requested. */
  poll(): void;
  stop(): Promise<void>;
}

function driveWorker(
  name: string,
  names: string[],
  { startProjectionWorker, bus, telemetry }: ProjectionsServices,
): Projections {
  const blame = new Blame();
  const suspensions = new Map<string, { reason: string; forMs: number; until: number }>();
  let changedSources = new Set<string>();
  let nextPollAt = 0;

  const pump = new Pump(name, telemetry.logger, async () => {
    const now = performance.now();
    for (const [task, loss] of blame.guilty) {
      const last = suspensions.get(task);
      if (last && last.until > now) continue;
      const forMs = last ? Math.min(2 * last.forMs, LONGEST_SUSPENSION_MS) : FIRST_SUSPENSION_MS;
      suspensions.set(task, { reason: loss.message, forMs, until: now + forMs });
    }
    const suspended = new Map(
      [...suspensions].filter(([, { until }]) => until > now).map(([key, { reason }]) => [key, reason]),
    );
    const input = { names, changedSources, suspended, poll: now >= nextPollAt };
    changedSources = new Set();
    if (input.poll) nextPollAt = now + POLL_EVERY_MS;

    const { report, hasMore, wantsPoll, changeCount } = await blame.watch(projectionWorker.step(input));
    relayReport(report, bus, telemetry);
    if (wantsPoll) nextPollAt = 0;
    if (hasMore) return { againInMs: 0 };
    return { againInMs: nextPollAt - performance.now(), gatherMs: gatherMs(changeCount, LONGEST_GATHER_MS) };
  });
  const projectionWorker = startProjectionWorker(name, () => pump.wake());
  const stopListening = onHint(bus, 'changes', (sources) => {
    for (const source of sources) changedSources.add(source);
    pump.wake();
  });
  pump.wake();

  return {
    poll() {
      nextPollAt = 0;
      pump.wake();
    },
    async stop() {
      stopListening();
      await pump.stop();
      await projectionWorker.close();
    },
  };
}

/** Shares the projections among this node's projection workers. */
export function startProjections(services: ProjectionsServices): Projections {
  const workerCount = Math.min(services.workerCount, services.names.length);
  const workers = Array.from({ length: workerCount }, (_, worker) =>
    driveWorker(
      `projections-${worker}`,
      services.names.filter((_, index) => index % workerCount === worker),
      services,
    ),
  );
  return {
    poll() {
      for (const worker of workers) worker.poll();
    },
    async stop() {
      await Promise.all(workers.map((worker) => worker.stop()));
    },
  };
}
