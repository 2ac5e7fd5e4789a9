import { WorkerLost } from './worker.ts';

/** Finds the turns that take workers down. A verdict lasts until a step succeeds, so that a redrive runs afresh. */
export class Blame {
  readonly guilty = new Map<string, WorkerLost>();
  readonly #suspects = new Set<string>();

  async watch<Result>(step: Promise<Result>): Promise<Result> {
    try {
      const result = await step;
      this.guilty.clear();
      this.#suspects.clear();
      return result;
    } catch (error) {
      if (error instanceof WorkerLost && error.turnId) {
        // Memory can run out during an innocent turn, so a death counts only the second time, in a fresh worker.
        if (error.hung || this.#suspects.has(error.turnId)) this.guilty.set(error.turnId, error);
        else this.#suspects.add(error.turnId);
      }
      throw error;
    }
  }
}
