import type { Clock } from '../../platform/clock.ts';
import type { Log } from '../../platform/log/log.ts';

/** An answer older than this means that the log is hanging. */
const FRESH_FOR_MS = 10_000;

/** Remembers what the log tells the node's health checks, so that status and metrics never wait for the log. */
export class BacklogWatch {
  /** Hand this to whatever polls the backlog. */
  readonly watchedLog: Log;
  readonly #startedAt: number;
  readonly #emptyAt: number[] = [];
  #latest: { counts: number[]; at: number } | undefined;

  constructor(log: Log, clock: Clock) {
    this.#startedAt = clock();
    const backlog = async () => {
      const counts = await log.backlog().catch((error) => {
        this.#latest = undefined;
        throw error;
      });
      this.#latest = { counts, at: performance.now() };
      for (const [partition, count] of counts.entries()) if (count === 0) this.#emptyAt[partition] = clock();
      return counts;
    };
    this.watchedLog = { ...log, backlog };
  }

  /** By partition. Undefined while the log cannot be reached. */
  get counts(): number[] | undefined {
    return this.#latest && performance.now() - this.#latest.at < FRESH_FOR_MS ? this.#latest.counts : undefined;
  }

  /**
   * The oldest waiting event came after the last one applied, and after the partition was last seen empty. The first
   * bound alone would give one new event in a quiet partition the age of the quiet.
   */
  waitingSince(partition: number, reachedAt: number): number {
    return Math.max(reachedAt || this.#startedAt, this.#emptyAt[partition] ?? 0);
  }
}
