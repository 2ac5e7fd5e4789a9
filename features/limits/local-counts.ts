import { LRUCache } from 'lru-cache';

const REMEMBERED = 200_000;
/** Past this many, repeats of one request are charged, or a single key would get round every limit. */
export const FREE_RETRIES = 100;

export interface Window {
  most: number;
  lengthMs: number;
}

export interface Limit {
  /** Limits of one name share their counts, so their windows must be of the same lengths. The longest is last. */
  name: string;
  windows: Window[];
  /** How long a retry is free. Each one's key takes memory for that long. */
  freeRetryMs?: number;
  /** Without this, nothing is refused: what a window has no room for queues, evenly spread over the next ones. */
  refuse?(full: Window, retryAfterSeconds: number): Error;
}

export interface Charge {
  limit: Limit;
  /** Whose count it adds to. */
  key: string;
  /** The same for a request and its retries. */
  retryKey?: string;
}

/** The longest wait, with the indexes of its charge and window, and a bit for each charge that was counted. */
export type Answer = [waitMs: number, charge: number, window: number, counted: number];

/** A window opens with its first charge. */
type Tally = [endsAt: number, count: number];

function tallyNow([endsAt, count]: Tally = [0, 0], { most, lengthMs }: Window, now: number): Tally {
  const passed = Math.max(0, Math.floor((now - endsAt) / lengthMs) + 1);
  return count > passed * most ? [endsAt + passed * lengthMs, count - passed * most] : [now + lengthMs, 0];
}

/** One node's counts. shared-counts.ts follows the same rules in Redis. */
export class LocalCounts {
  readonly #tables = new Map<string, LRUCache<string, Tally[]>>();

  /** Counts all the charges, or none if one is refused. */
  take(charges: readonly Charge[], now: number): Answer {
    const longest: Record<'refusal' | 'queue', Answer> = { refusal: [0, 0, 0, 0], queue: [0, 0, 0, 0] };
    const found = charges.map(({ limit, key, retryKey }, charge) => {
      const [retries] = (retryKey && this.#table(`${limit.name} retries`).get(retryKey)) || [];
      const isRetry = retries !== undefined && retries[0] > now;
      if (isRetry && retries[1] > 0) return { free: retries };
      const held = this.#table(limit.name).get(key);
      const tallies = limit.windows.map((window, index): Tally => {
        const [endsAt, count] = tallyNow(held?.[index], window, now);
        const waitMs = endsAt - now + Math.floor((count / window.most - 1) * window.lengthMs);
        const kind = limit.refuse ? 'refusal' : 'queue';
        if (count >= window.most && waitMs > longest[kind][0]) longest[kind] = [waitMs, charge, index, 0];
        return [endsAt, count + 1];
      });
      return { tallies, isRetry };
    });
    if (longest.refusal[0] > 0) return longest.refusal;

    const answer = longest.queue;
    for (const [charge, { free, tallies, isRetry }] of found.entries()) {
      if (free) {
        free[1]--;
        continue;
      }
      const { limit, key, retryKey } = charges[charge] as Charge;
      answer[3] += 2 ** charge;
      this.#table(limit.name).set(key, tallies);
      if (retryKey && !isRetry)
        this.#table(`${limit.name} retries`).set(retryKey, [[now + (limit.freeRetryMs ?? 0), FREE_RETRIES]]);
    }
    return answer;
  }

  giveBack(charges: readonly Charge[]): void {
    for (const { limit, key, retryKey } of charges) {
      for (const tally of this.#table(limit.name).get(key) ?? []) tally[1] = Math.max(0, tally[1] - 1);
      if (retryKey) this.#table(`${limit.name} retries`).delete(retryKey);
    }
  }

  #table(name: string): LRUCache<string, Tally[]> {
    const known = this.#tables.get(name);
    // By size, since a cache with a `max` takes all its memory at once.
    const table = known ?? new LRUCache({ maxSize: REMEMBERED, sizeCalculation: () => 1 });
    if (!known) this.#tables.set(name, table);
    return table;
  }
}
