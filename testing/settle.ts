// Decides when an engine has nothing left to do.
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { withDeadline } from '../platform/deadline.ts';
import type { Engine, World } from './engine.ts';

const RECHECK_MS = 100;

// One statement, since work moves from table to table and only one snapshot is sure to see it.
const FIND_WORK = `
  select 'events in the log' as what, null as projection, null as error from hubbub.log join hubbub.partitions using (partition)
    where first_offset + record_count > next_offset
  union select 'messages between actors', null, null from hubbub.mail
  union select 'due timers of ' || split_part(actor, '/', 1), null, null from hubbub.timers where due_at <= $1
  union select 'calls of ' || name, null, null from hubbub.effects
    where due_at <= $1 and name = any($2::text[]) and id <> all($3::text[])
  union select 'changes for the projection ' || name, name, error
    from unnest($4::text[], $5::int[]) as own(name, version)
    join hubbub.projection_copies copy on projection = name
    left join hubbub.projection_reports report on report.projection = name
    where case
      when copy.version > own.version then false
      when not live then copy.version = own.version and not abandoned
      else copy.version < own.version or abandoned or scanned_to is not null or exists (
        select from hubbub.projection_positions p join hubbub.changes c using (partition)
        where p.copy = copy.id and c.commit_number > p.commit_number) end`;

interface Work {
  what: string;
  projection: string | null;
  error: string | null;
}

function findWork({ app, effects }: Engine, { db, clock, stubs }: World): Promise<Work[]> {
  const { waiting } = stubs;
  const withRoom = [...effects].filter(
    ([name, { concurrency }]) => waiting.filter((call) => call.name === name).length < concurrency,
  );
  const projections = [...app.projections.values()];
  return db.query(FIND_WORK, [
    clock(),
    withRoom.map(([name]) => name),
    waiting.flatMap(({ keys }) => keys),
    projections.map(({ name }) => name),
    projections.map(({ version }) => version),
  ]);
}

/** When the next timer, retry or timeout is due. */
export async function findNextDue({ effects }: Engine, { db, clock, stubs }: World): Promise<number> {
  const [next] = await db.query<{ dueAt: number | null }>(
    `select least((select min(due_at) from hubbub.timers where due_at > $1),
       (select min(due_at) from hubbub.effects where due_at > $1 and name = any($2::text[]))) as "dueAt"`,
    [clock(), [...effects.keys()]],
  );
  return Math.min(next?.dueAt ?? Number.POSITIVE_INFINITY, ...stubs.waiting.map(({ timesOutAt }) => timesOutAt));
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
