import { LRUCache } from 'lru-cache';
import { Batcher, defineView, groupBy, type NodeServices, type WriteRequest } from '../../index.ts';
import { directory, ERASED_CHANNEL, fingerprintOf, type Sighting, shardOf } from './directory.ts';

const REMEMBERED_USERS = 200_000;
/** The largest sightings, this many times, still fit one event. */
const SIGHTINGS_PER_EVENT = 90;
/** The more that arrive, the longer they gather. */
const SENDS = { maxWeight: 5000, maxWaiting: 4, gatherMs: (count: number) => Math.min(5 * (count - 1), 300) };

/** Only its version matters. */
const erasures = defineView({
  name: 'profile-erasures',
  channel: () => ERASED_CHANNEL,
  load: async (_, requests) => requests.map(() => null),
});

/** Passes on what tokens say of their users: once for each token, and many to an event. */
export class TokenFeed {
  readonly #node: NodeServices;
  readonly #lastSent = new LRUCache<string, number>({ max: REMEMBERED_USERS });
  /** A cached token gives the same caller each time, which is the cheapest way to know it again. */
  #noted = new WeakSet<object>();
  #erasuresVersion = 0;
  #lastSend: Promise<void> | undefined;
  readonly #sends = new Batcher<Sighting>(SENDS, async (sightings) => {
    const sent: Promise<unknown>[] = [];
    for (const [shard, rest] of groupBy(sightings, ({ id }) => shardOf(id))) {
      while (rest.length > 0) {
        const some = rest.splice(0, SIGHTINGS_PER_EVENT);
        sent.push(this.#node.submit(directory.to(shard, 'seen', { sightings: some })).catch(() => this.#forget(some)));
      }
    }
    await Promise.all(sent);
    return [];
  });

  constructor(node: NodeServices) {
    this.#node = node;
  }

  note(request: WriteRequest): void {
    const { caller, claims } = request;
    // No moderator has seen a guest's name, so it shows only on their approved comments.
    if ((caller.name ?? caller.picture) === undefined || claims.hubbubGuest === true) return;
    const page = this.#node.views.get(erasures, 'all');
    if (!(page instanceof Promise)) return this.#pass(request, page.version);
    this.#pass(request, this.#erasuresVersion);
    page.then(({ version }) => this.#pass(request, version)).catch(() => {});
  }

  async stop(): Promise<void> {
    await this.#lastSend;
  }

  #pass({ caller, claims: { iat, exp } }: WriteRequest, erasuresVersion: number): void {
    // Someone who was erased may come back with the same token.
    if (erasuresVersion !== this.#erasuresVersion) {
      this.#erasuresVersion = erasuresVersion;
      this.#lastSent.clear();
      this.#noted = new WeakSet();
    }
    if (this.#noted.has(caller)) return;
    const { id, name, picture } = caller;
    const issuedAt = typeof iat === 'number' ? toMs(iat) : undefined;
    const sighting = { id, name, picture, issuedAt, expiresAt: toMs(exp as number) };
    const fingerprint = fingerprintOf(sighting);
    if (this.#lastSent.get(id) === fingerprint) return void this.#noted.add(caller);
    this.#lastSent.set(id, fingerprint);
    this.#lastSend = this.#sends.add(sighting).catch(() => this.#forget([sighting]));
  }

  /** The log is full or away, which the engine reports. Each user's next write tries again. */
  #forget(sightings: readonly Sighting[]): void {
    for (const { id } of sightings) this.#lastSent.delete(id);
    this.#noted = new WeakSet();
  }
}

const toMs = (seconds: number) => Math.max(0, Math.min(seconds * 1000, Number.MAX_SAFE_INTEGER));
