import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { NodeServices, WriteRequest } from '../../index.ts';
import { directory, fingerprintOf, type Sighting, shardOf } from './directory.ts';

const REMEMBERED_USERS = 200_000;
/** The largest sightings, this many times, still fit one event. */
const SIGHTINGS_PER_EVENT = 90;
const MAX_WAITING = 20_000;
const LONGEST_PAUSE_MS = 300;

/** Passes on what tokens say of their users: once for each token, and many to an event. */
export class TokenFeed {
  readonly #node: NodeServices;
  readonly #lastSent = new LRUCache<string, number>({ max: REMEMBERED_USERS });
  /** A cached token gives the same caller each time, which is the cheapest way to know it again. */
  #noted = new WeakSet<object>();
  #waiting: Sighting[] = [];
  #sending: Promise<void> | undefined;

  constructor(node: NodeServices) {
    this.#node = node;
  }

  note({ caller, claims }: WriteRequest): void {
    const { id, name, picture } = caller;
    if ((name ?? picture) === undefined || this.#noted.has(caller) || this.#waiting.length >= MAX_WAITING) return;
    // No moderator has seen a guest's name, so it shows only on their approved comments.
    if (claims.hubbubGuest === true) return;
    const { iat, exp } = claims;
    const issuedAt = typeof iat === 'number' ? toMs(iat) : undefined;
    const sighting = { id, name, picture, issuedAt, expiresAt: toMs(exp as number) };
    const fingerprint = fingerprintOf(sighting);
    if (this.#lastSent.get(id) === fingerprint) return void this.#noted.add(caller);
    this.#lastSent.set(id, fingerprint);
    this.#waiting.push(sighting);
    this.#sending ??= this.#sendAll();
  }

  async stop(): Promise<void> {
    await this.#sending;
  }

  async #sendAll(): Promise<void> {
    while (this.#waiting.length > 0) {
      const sightings = this.#waiting;
      this.#waiting = [];
      await Promise.all(intoEvents(sightings).map((group) => this.#send(group)));
      // The more that arrive, the longer they gather.
      if (this.#waiting.length > 1) await sleep(Math.min(5 * this.#waiting.length, LONGEST_PAUSE_MS));
    }
    this.#sending = undefined;
  }

  async #send([shard, sightings]: [string, Sighting[]]): Promise<void> {
    try {
      await this.#node.submit(directory.to(shard, 'seen', { sightings }));
    } catch {
      // The log is full or away, which the engine reports. Each user's next write tries again.
      for (const { id } of sightings) this.#lastSent.delete(id);
      this.#noted = new WeakSet();
    }
  }
}

const toMs = (seconds: number) => Math.max(0, Math.min(seconds * 1000, Number.MAX_SAFE_INTEGER));

function intoEvents(sightings: readonly Sighting[]): [shard: string, Sighting[]][] {
  const events: [string, Sighting[]][] = [];
  const open = new Map<string, Sighting[]>();
  for (const sighting of sightings) {
    const shard = shardOf(sighting.id);
    let group = open.get(shard);
    if (!group || group.length === SIGHTINGS_PER_EVENT) {
      group = [];
      open.set(shard, group);
      events.push([shard, group]);
    }
    group.push(sighting);
  }
  return events;
}
