import { problem } from '../protocol/errors.ts';
import { gatherMs } from './gather.ts';

export interface BatcherLimits<Item> {
  /** Of one batch, in the unit of `weigh`. */
  maxWeight: number;
  /** Items past this many waiting batches are refused. */
  maxWaiting: number;
  concurrency?: number;
  weigh?(item: Item): number;
  /** The longest that a busy batcher leaves between the starts of two calls, unless the next is full. */
  longestGatherMs?: number;
  /** Such items do not make a batcher busy. */
  isUrgent?(item: Item): boolean;
  /** A batch of this many waits for nothing but a free call. It can then be under way while the next is gathered. */
  enoughCount?: number;
}

interface Group<Item, Results> {
  items: Item[];
  weight: number;
  results: Promise<Results>;
  resolve(results: Results): void;
  reject(error: unknown): void;
}

/**
 * Group commit: what arrives while one call is under way goes into the next, so batches grow with load and an idle
 * system never waits. An item's call always begins after the item was added.
 */
export class Batcher<Item, Result = undefined> {
  readonly #run: (items: Item[]) => Promise<readonly Result[]>;
  readonly #limits: BatcherLimits<Item>;
  readonly #waiting: Group<Item, readonly Result[]>[] = [];
  #runningCount = 0;
  #endGathering = () => {};

  constructor(limits: BatcherLimits<Item>, run: (items: Item[]) => Promise<readonly Result[]>) {
    this.#limits = limits;
    this.#run = run;
  }

  add(item: Item): Promise<Result> {
    const { maxWeight, maxWaiting, weigh, enoughCount } = this.#limits;
    let group = this.#waiting.at(-1);
    if (!group || group.weight >= maxWeight) {
      if (this.#waiting.length >= maxWaiting) {
        return Promise.reject(problem('overloaded', 'Too many requests are waiting.', { retryAfterSeconds: 1 }));
      }
      group = this.#open();
    }
    const index = group.items.push(item) - 1;
    group.weight += weigh?.(item) ?? 1;
    if (group.items.length === enoughCount) {
      this.#endGathering();
      void this.#drain();
    }
    return group.results.then((results) => results[index] as Result);
  }

  #open(): Group<Item, readonly Result[]> {
    const group = { items: [], weight: 0 } as unknown as Group<Item, readonly Result[]>;
    group.results = new Promise((resolve, reject) => Object.assign(group, { resolve, reject }));
    this.#waiting.push(group);
    // After the event loop's poll phase, so that requests which arrived together go together.
    setImmediate(() => void this.#drain());
    return group;
  }

  async #drain(): Promise<void> {
    if (this.#runningCount >= (this.#limits.concurrency ?? 1)) return;
    this.#runningCount++;
    for (let group = this.#waiting.shift(); group; group = this.#waiting.shift()) {
      const { isUrgent, longestGatherMs = 0 } = this.#limits;
      const patient = isUrgent ? group.items.filter((item) => !isUrgent(item)) : group.items;
      const nextAt = performance.now() + gatherMs(patient.length, longestGatherMs);
      await this.#run(group.items).then(group.resolve, group.reject);
      const waitMs = nextAt - performance.now();
      if (waitMs >= 1 && !this.#hasEnough()) await this.#gather(waitMs);
    }
    this.#runningCount--;
  }

  #hasEnough(): boolean {
    const { enoughCount = Number.POSITIVE_INFINITY } = this.#limits;
    return this.#waiting.length > 1 || (this.#waiting[0]?.items.length ?? 0) >= enoughCount;
  }

  #gather(ms: number): Promise<void> {
    return new Promise((resolve) => {
      setTimeout(resolve, ms);
      this.#endGathering = resolve;
    });
  }
}
