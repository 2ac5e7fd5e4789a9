// Decides when an engine has nothing left to do.

import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { App } from '../api/app.ts';
import { withDeadline } from '../platform/deadline.ts';
import { listCopies } from '../store/copies.ts';
import { findNextRetry } from '../store/effects.ts';
import { countSinkEvents } from '../store/sink-events.ts';
import { loadConsumerProgress } from '../store/streams.ts';
import { loadDueTimers } from '../store/timers.ts';
import { describeDueWork } from '../store/waiting.ts';
import type { Engine, World } from './engine.ts';

const RECHECK_MS = 100;

interface Work {
  what: string;
  projection: string | null;
  error: string | null;
}

async function findUnread({ consumers }: App, { db, topics }: World): Promise<string[]> {
  const progress = consumers.size > 0 ? await loadConsumerProgress(db) : undefined;
  return [...consumers.values()]
    .filter(
      ({ name, topic }) =>
        !topics.down.has(topic) && progress?.get(name)?.nextOffsets[0] !== topics.records(topic).length,
    )
    .map(({ name }) => `records for the consumer ${name}`);
}

async function findUnsent({ config: { sinks } }: App, { db, topics }: World): Promise<string[]> {
  const waiting = sinks.length > 0 ? await countSinkEvents(db) : undefined;
  return sinks
    .filter(({ name, topic }) => !topics.down.has(topic) && waiting?.has(name))
    .map(({ name }) => `events for the sink ${name}`);
}

async function findWork({ app, effects }: Engine, world: World): Promise<Work[]> {
  const { db, clock, stubs, topics } = world;
  // In the order in which work moves: from consumers to actors, and from those to sinks.
  const unread = await findUnread(app, world);
  const isCutOff = [...app.consumers.values()].some(({ topic }) => topics.down.has(topic));
  const { waiting } = stubs;
  const withRoom = [...effects].filter(
    ([name, { concurrency }]) => waiting.filter((call) => call.name === name).length < concurrency,
  );
  const underWay = waiting.flatMap(({ keys }) => keys);
  const due = await describeDueWork(
    db,
    clock(),
    withRoom.map(([name]) => name),
    underWay,
    isCutOff ? 0 : clock(),
  );
  // Afterwards, since work moves from actors to projections and never back.
  const unfinished = (await listCopies(db)).filter((copy) => {
    const version = app.projections.get(copy.projection)?.version ?? 0;
    if (!copy.live) return copy.version === version && !copy.abandoned;
    return copy.version < version || (copy.version === version && (copy.abandoned || copy.scannedTo || copy.isBehind));
  });
  return [
    ...[...unread, ...due, ...(await findUnsent(app, world))].map((what) => ({ what, projection: null, error: null })),
    ...unfinished.map(({ projection, error }) => ({
      what: `changes for the projection ${projection}`,
      projection,
      error,
    })),
  ];
}

/** When the next timer, retry or timeout is due. */
export async function findNextDue({ app, effects }: Engine, { db, clock, stubs }: World): Promise<number> {
  const partitions = [...Array(app.config.partitions).keys()];
  const timers = await loadDueTimers(
    db,
    partitions,
    partitions.map(() => clock()),
    0,
  );
  const retryAt = await findNextRetry(db, [...effects.keys()], partitions, clock());
  return Math.min(timers.nextDueAt, retryAt, ...stubs.waiting.map(({ timesOutAt }) => timesOutAt));
}

function throwIfUnexpected({ stubs: { unexpected } }: World): void {
  const [name] = unexpected;
  if (name === undefined) return;
  unexpected.clear();
  throw new Error(`${name} was called, and has no stub. Call stub() or runForReal() for it first.`);
}

/** Lets any number of callers wait on one loop. */
export class Settler {
  readonly #engine: Engine;
  readonly #world: World;
  readonly #timeoutMs: number;
  #loop: Promise<void> | undefined;
  #callCount = 0;

  constructor(engine: Engine, world: World, timeoutMs: number) {
    this.#engine = engine;
    this.#world = world;
    this.#timeoutMs = timeoutMs;
  }

  async settle(): Promise<void> {
    this.#callCount++;
    this.#loop ??= this.#run();
    await this.#loop;
  }

  async #run(): Promise<void> {
    const { steps, signal, processor, projections } = this.#engine;
    const giveUpAt = performance.now() + this.#timeoutMs;
    try {
      for (;;) {
        const callCount = this.#callCount;
        // A report from before a restart is about other code.
        const areReportsCurrent = steps.lastErrors.has('projections-0');
        const work = await findWork(this.#engine, this.#world);
        if (work.length === 0) {
          // The steps that made the last commits have yet to tell the caches.
          await Promise.all(steps.running);
          await nextTurn();
        }
        signal.throwIfAborted();
        throwIfUnexpected(this.#world);
        if (work.length === 0 && callCount === this.#callCount) return;
        if (work.length === 0) continue;

        if (areReportsCurrent && work.every(({ error }) => error)) {
          throw new Error(work.map(({ projection, error }) => `Projection "${projection}" fails: ${error}`).join('\n'));
        }
        if (performance.now() > giveUpAt) throw this.#timeout(work);
        if (work.some(({ projection }) => !projection)) processor?.poll();
        else projections?.poll();
        await withDeadline(once(steps, 'step'), RECHECK_MS).catch(() => steps.removeAllListeners());
      }
    } finally {
      this.#loop = undefined;
    }
  }

  #timeout(work: Work[]): Error {
    const cause = [...this.#engine.steps.lastErrors.values()].find(Boolean);
    const hint = cause
      ? `A step fails: ${cause.message}`
      : 'To keep a call waiting, stub it without an answer. For more time, set settleTimeoutMs.';
    const left = work.map(({ what }) => what).join(', ');
    return new Error(`After ${this.#timeoutMs} ms there are still ${left}. ${hint}`, { cause });
  }
}
