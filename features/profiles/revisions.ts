// Lets a cached page tell, without reading them again, that the profiles which it shows are unchanged.
import { readSource, type Sql } from '../../index.ts';
import { directory, placeOf, SHARD_COUNT } from './directory.ts';

const KEPT_FOR_MS = 100;
const EVERY_SHARD = Array.from({ length: SHARD_COUNT }, (_, shard) => ({ actorKey: String(shard) }));

/** Where some users' revisions are, and their sum. Revisions only rise, so the same sum means no change. */
export type ProfileStamp = [sum: number, places: number[]];

export class Revisions {
  readonly #byShard: (number[] | undefined)[];

  constructor(byShard: (number[] | undefined)[]) {
    this.#byShard = byShard;
  }

  /** For profiles that were read after these revisions. */
  stamp(userIds: Iterable<string>): ProfileStamp {
    const places = [...new Set(Array.from(userIds, placeOf))];
    return [this.#sum(places), places];
  }

  matches([sum, places]: ProfileStamp): boolean {
    return this.#sum(places) === sum;
  }

  #sum(places: number[]): number {
    let sum = 0;
    for (const place of places) sum += this.#byShard[place % SHARD_COUNT]?.[Math.floor(place / SHARD_COUNT)] ?? 0;
    return sum;
  }
}

const latest = new WeakMap<Sql, { askedAt: number; revisions: Promise<Revisions> }>();

export function loadRevisions(sql: Sql, now: number): Promise<Revisions> {
  const known = latest.get(sql);
  if (known && Math.abs(now - known.askedAt) < KEPT_FOR_MS) return known.revisions;
  const revisions = readSource(sql, directory.state, EVERY_SHARD).then(
    (states) => new Revisions(states.map((state) => state?.revisions)),
  );
  latest.set(sql, { askedAt: now, revisions });
  revisions.catch(() => latest.delete(sql));
  return revisions;
}
