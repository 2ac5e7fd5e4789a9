import type { Clock } from '../platform/clock.ts';
import { HOUR_MS } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { Log } from '../platform/log/log.ts';
import type { Pace } from '../platform/pump.ts';
import type { EngineConfig } from '../platform/settings/engine-config.ts';
import { addToAge, loadAge } from '../store/age.ts';
import { trimChanges } from '../store/changes.ts';
import { expireFrames } from '../store/frames.ts';
import { expireOutcomes } from '../store/outcomes.ts';
import { loadPositions } from '../store/partitions.ts';
import { boundSinks } from './streams/sink-bound.ts';

const EVERY_MS = 2000;
const FRAME_SWEEP_EVERY_MS = HOUR_MS / 4;
const AGE_EVERY_MS = 30_000;
/** What is stamped during a long backlog must not grow old in one step when that ends. */
const LONGEST_AGE_STEP_MS = HOUR_MS / 4;

interface UpkeepServices {
  db: Database;
  log: Pick<Log, 'ends' | 'hasRecordsFrom' | 'trim'>;
  clock: Clock;
  config: EngineConfig;
  owned(): number[];
}

/** Keeps the transient tables and the log bounded. Each node looks after its own partitions, and the owner of the first after the rest. */
export class Upkeep {
  readonly #services: UpkeepServices;
  #framesSweptAt = Number.NEGATIVE_INFINITY;
  #ageRead: { age: number; at: number } | undefined;
  /** Time that has passed, which counts once the log has been applied up to these ends. */
  #uncounted: { elapsedMs: number; ends: number[] } | undefined;

  constructor(services: UpkeepServices) {
    this.#services = services;
  }

  async step(): Promise<Pace> {
    const { db, log, clock, config, owned } = this.#services;
    const partitions = owned();
    const hasMore = [await expireOutcomes(db, partitions), await trimChanges(db, partitions)];
    if (partitions.includes(0)) {
      const age = await loadAge(db);
      if (Math.abs(age - this.#framesSweptAt) > FRAME_SWEEP_EVERY_MS) {
        if (await expireFrames(db, clock())) hasMore.push(true);
        else this.#framesSweptAt = age;
      }
      hasMore.push(await boundSinks(db, config, clock()));
      const offsets = (await loadPositions(db)).map(({ nextOffset }) => nextOffset);
      await this.#age(age, offsets);
      await log.trim(offsets, clock());
    }
    return { againInMs: hasMore.includes(true) ? 10 : EVERY_MS };
  }

  /** A repeat may be waiting in the log, so time counts only once all that was accepted during it has been applied. */
  async #age(age: number, offsets: readonly number[]): Promise<void> {
    const { db, log } = this.#services;
    this.#ageRead ??= { age, at: performance.now() };
    const elapsedMs = performance.now() - this.#ageRead.at;
    if (elapsedMs < AGE_EVERY_MS) return;
    this.#uncounted ??= { elapsedMs: Math.min(elapsedMs, LONGEST_AGE_STEP_MS), ends: await log.ends() };
    for (const [partition, end] of this.#uncounted.ends.entries()) {
      const offset = offsets[partition] ?? 0;
      if (offset < end && (await log.hasRecordsFrom(partition, offset))) return;
    }
    await addToAge(db, this.#ageRead.age, this.#uncounted.elapsedMs);
    this.#uncounted = undefined;
    this.#ageRead = { age: await loadAge(db), at: performance.now() };
  }
}
