import { LRUCache } from 'lru-cache';
import { WorkerLost } from './worker.ts';

const MAX_SUSPECTS = 1000;

/** Finds the turns that take workers down. A verdict lasts until a step succeeds, so that a redrive runs afresh. */
export class Blame {
  readonly guilty = new Map<string, WorkerLost>();
  /** A worker was once lost outside any turn. */
  hasUnexplainedLoss = false;
  readonly #suspects = new LRUCache<string, true>({ max: MAX_SUSPECTS });

  async watch<Result>(step: Promise<Result>): Promise<Result> {
    try {
      const result = await step;
      this.guilty.clear();
      return result;
    } catch (error) {
      if (!(error instanceof WorkerLost)) throw error;
      const { turnId, hung } = error;
      if (!turnId) this.hasUnexplainedLoss = true;
      // Memory can run out during an innocent turn, so a death counts only the second time, in a fresh worker.
      else if (hung || this.#suspects.has(turnId)) this.guilty.set(turnId, error);
      else this.#suspects.set(turnId, true);
      throw error;
    }
  }
}
