import { LRUCache } from 'lru-cache';
import type { Allowance } from './settings.ts';

const REMEMBERED = 200_000;
/** Past this many, repeats of one request are charged, or a single key would get round every limit. */
export const FREE_RETRIES = 100;

export interface Charge {
  /** Left out for a caller to whom only the overall limit applies. */
  allowance?: Allowance;
  userId: string;
  /** Set if the request has an Idempotency-Key. */
  envelopeId?: string;
}

/** `window` is an index into the allowance's windows, or OVERALL. */
export type Refusal = [window: number, waitMs: number];
export const OVERALL = -1;

/** A window opens with its first write. */
interface Tally {
  endsAt: number;
  count: number;
}

/** One node's counts. shared-counts.ts follows the same rules in Redis. */
export class LocalCounts {
  readonly #overallPerSecond: number;
  readonly #tallies = new LRUCache<string, Tally[]>({ max: REMEMBERED });
  readonly #freeRetries = new LRUCache<string, Tally>({ max: REMEMBERED });
  #overall: Tally = { endsAt: 0, count: 0 };

  constructor(overallPerSecond: number) {
    this.#overallPerSecond = overallPerSecond;
  }

  /** Counts the write in every window, or in none. */
  take({ allowance, userId, envelopeId }: Charge, now: number): Refusal | undefined {
    if (this.#overall.endsAt <= now) this.#overall = { endsAt: now + 1000, count: 0 };
    if (this.#overall.count >= this.#overallPerSecond) return [OVERALL, this.#overall.endsAt - now];
    const retries = envelopeId === undefined ? undefined : this.#freeRetries.get(envelopeId);
    if (retries && retries.endsAt > now && retries.count > 0) {
      retries.count--;
    } else if (allowance) {
      const refusal = this.#takeFrom(allowance, userId, now);
      if (refusal) return refusal;
      if (envelopeId !== undefined && !(retries && retries.endsAt > now))
        this.#freeRetries.set(envelopeId, { endsAt: now + allowance.freeRetryMs, count: FREE_RETRIES });
    }
    this.#overall.count++;
    return undefined;
  }

  #takeFrom({ name, windows }: Allowance, userId: string, now: number): Refusal | undefined {
    const key = `${name}:${userId}`;
    const held = this.#tallies.get(key);
    let refusal: Refusal | undefined;
    const next = windows.map(({ limit, lengthMs }, index) => {
      const tally = held?.[index];
      if (!tally || tally.endsAt <= now) return { endsAt: now + lengthMs, count: 1 };
      if (tally.count >= limit && tally.endsAt - now > (refusal?.[1] ?? 0)) refusal = [index, tally.endsAt - now];
      return { endsAt: tally.endsAt, count: tally.count + 1 };
    });
    if (!refusal) this.#tallies.set(key, next);
    return refusal;
  }
}
