import { LRUCache } from 'lru-cache';
import { Batcher } from '../../platform/batcher.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Sql } from '../../platform/database/database.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { SharedCache } from '../../platform/redis/shared-tier.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import type { Metrics, Sample } from '../../platform/telemetry/metrics.ts';
import { isProblem } from '../../protocol/errors.ts';
import { PageRefresher } from '../../store/page-refresher.ts';
import { type AnyView, fromCache, loadPages, pageName, toCacheWrite } from '../../store/pages.ts';
import type { Page, View, Views } from '../../store/view.ts';
import type { ChannelWatch } from './channel-watch.ts';
import type { ReplicaPages } from './replica-pages.ts';

const LOAD_LIMITS = { maxWeight: 100, maxWaiting: 100, concurrency: 4 };
const PAGE_OVERHEAD_BYTES = 400;
/** A page is busy once it has this many reads within that time, and is then kept fresh for a while. */
const BUSY_READS = 100;
const COUNTING_MS = 250;
const BUSY_FOR_MS = 2000;
const LONGEST_TRAIL_MS = 450;
const BUSY_CHANNELS = 1000;
const REFRESHING_SHARE = 0.5;

interface Held {
  page: Page;
  /** When it was last known to be up to date. */
  currentAt: number;
  countingSince: number;
  readCount: number;
  busyUntil: number;
}

interface Wanted {
  key: unknown;
  name: string;
  version: number;
  askedAt: number;
}

interface Tiers {
  batcher: Batcher<Wanted, Page>;
  reads: { memory: number; redis: number; postgres: number };
}

export interface ViewCacheServices {
  sql: Sql;
  replica?: ReplicaPages;
  shared: SharedCache;
  watch: ChannelWatch;
  clock: Clock;
  metrics: Metrics;
  logger: Logger;
  maxBytes: number;
}

/** Process memory, then Redis, then Postgres. A page older than its channel's known version is served only while it is busy. */
export class ViewCache implements Views {
  readonly #services: ViewCacheServices;
  readonly #pages: LRUCache<string, Held>;
  /** For channels that have busy pages, the highest revision that this node has shown. */
  readonly #revisions = new LRUCache<string, number>({ max: BUSY_CHANNELS });
  readonly #refresher: PageRefresher;
  readonly #loads = new Map<string, { version: number; page: Promise<Page> }>();
  readonly #tiers = new Map<AnyView, Tiers>();

  constructor(services: ViewCacheServices) {
    this.#services = services;
    this.#pages = new LRUCache({
      maxSize: services.maxBytes,
      sizeCalculation: ({ page }, name) => PAGE_OVERHEAD_BYTES + name.length + page.bytes.length,
    });
    this.#refresher = new PageRefresher(REFRESHING_SHARE, services.logger, (pages) =>
      // Readers meet a failure by themselves.
      Promise.allSettled(pages.map(async ({ view, key }) => this.#getCurrent(view, key, pageName(view, key)))),
    );
    services.metrics.total(
      'hubbub_view_reads_total',
      'Reads of views, by the tier that answered.',
      ['view', 'tier'],
      () =>
        [...this.#tiers].flatMap(([view, { reads }]) =>
          Object.entries(reads).map(([tier, count]): Sample => [{ view: view.name, tier }, count]),
        ),
    );
  }

  get<Key, Value>(typed: View<Key, Value>, key: Key): Page<Value> | Promise<Page<Value>> {
    const view = typed as AnyView;
    const name = pageName(view, key);
    const held = view.revision && this.#pages.get(name);
    if (!held || !this.#mayTrail(view, key, held)) return this.#getCurrent(view, key, name) as Page<Value>;
    this.#tiersOf(view).reads.memory++;
    return held.page as Page<Value>;
  }

  keepFresh<Key>(view: View<Key>, key: Key, forMs: number): void {
    this.#refresher.refresh({ view: view as AnyView, key }, forMs);
  }

  stop(): Promise<void> {
    return this.#refresher.stop();
  }

  /** Every like raises a channel's version, which would make a crowd wait for a load many times a second. */
  #mayTrail(view: AnyView, key: unknown, held: Held): boolean {
    const now = performance.now();
    const channel = view.channel(key);
    if (now - held.countingSince > COUNTING_MS) Object.assign(held, { countingSince: now, readCount: 0 });
    if (++held.readCount === BUSY_READS) {
      held.busyUntil = now + BUSY_FOR_MS;
      this.keepFresh(view, key, BUSY_FOR_MS);
    }
    if (now >= held.busyUntil || now - held.currentAt >= LONGEST_TRAIL_MS) return false;
    const shown = this.#revisions.get(channel);
    if (shown !== undefined) return (view.revision?.(held.page.value) as number) >= shown;
    // Only a page that is up to date tells what has been shown so far.
    if (held.page.version === this.#services.watch.peek(channel)) this.#noteRevision(view, channel, held.page);
    return false;
  }

  #noteRevision(view: AnyView, channel: string, page: Page): void {
    const revision = view.revision?.(page.value);
    if (revision !== undefined) this.#revisions.set(channel, Math.max(revision, this.#revisions.peek(channel) ?? 0));
  }

  #getCurrent(view: AnyView, key: unknown, name: string): Page | Promise<Page> {
    const { watch } = this.#services;
    const channel = view.channel(key);
    const version = watch.peek(channel);
    const askedAt = performance.now();
    if (version !== undefined) return this.#find(view, { key, name, version, askedAt });
    return watch.check(channel).then(
      (checked) => this.#find(view, { key, name, version: checked, askedAt }),
      (error) => this.#fallBack(name, watch.lastKnown(channel), error),
    );
  }

  #find(view: AnyView, wanted: Wanted): Page | Promise<Page> {
    const { name, version } = wanted;
    const tiers = this.#tiersOf(view);
    const held = this.#pages.get(name);
    const isCurrent = held?.page.version === version && this.#isYoung(view, held.page);
    if (isCurrent) held.currentAt = wanted.askedAt;
    const underWay = isCurrent ? held.page : this.#loadUnderWay(wanted);
    if (underWay) {
      tiers.reads.memory++;
      return underWay;
    }
    const page = tiers.batcher
      .add(wanted)
      .catch((error) => this.#fallBack(name, version, error))
      .finally(() => {
        if (this.#loads.get(name)?.page === page) this.#loads.delete(name);
      });
    this.#loads.set(name, { version, page });
    return page;
  }

  #loadUnderWay({ name, version }: Wanted): Promise<Page> | undefined {
    const load = this.#loads.get(name);
    return load?.version === version ? load.page : undefined;
  }

  /** Without Postgres, a page that is only too old is better than none. */
  #fallBack(name: string, version: number | undefined, error: unknown): Page {
    const held = this.#pages.get(name)?.page;
    if (held && held.version === version && isProblem(error) && error.status === 503) return held;
    throw error;
  }

  #isYoung(view: AnyView, page: Page): boolean {
    return Math.abs(this.#services.clock() - page.checkedAt) < view.maxAgeMs;
  }

  #tiersOf(view: AnyView): Tiers {
    return getOrCreate(this.#tiers, view, () => ({
      batcher: new Batcher(LOAD_LIMITS, (wanted) => this.#load(view, wanted)),
      reads: { memory: 0, redis: 0, postgres: 0 },
    }));
  }

  /** Moves into `found` the pages that are young, or that the view renews. */
  async #adopt(view: AnyView, offers: [Wanted, Page | undefined][], found: Map<Wanted, Page>): Promise<void> {
    const old: [Wanted, Page][] = [];
    for (const [request, page] of offers) {
      if (!page) continue;
      if (this.#isYoung(view, page)) found.set(request, page);
      else if (page.proof !== undefined) old.push([request, page]);
    }
    if (old.length === 0) return;
    const now = this.#services.clock();
    const proofs = old.map(([, page]) => page.proof);
    const verdicts = await view.renew?.(this.#services.sql, proofs, now);
    for (const [index, [request, page]] of old.entries()) {
      if (!verdicts?.[index]) continue;
      page.checkedAt = now;
      found.set(request, page);
    }
  }

  async #load(view: AnyView, wanted: Wanted[]): Promise<Page[]> {
    const { sql, replica, shared, watch, clock } = this.#services;
    const { reads } = this.#tiersOf(view);
    const found = new Map<Wanted, Page>();
    const held = wanted.map((request): [Wanted, Page | undefined] => {
      const page = this.#pages.peek(request.name)?.page;
      return [request, page?.version === request.version ? page : undefined];
    });
    await this.#adopt(view, held, found);
    const renewedCount = found.size;
    reads.memory += renewedCount;

    const unheld = wanted.filter((request) => !found.has(request));
    const cached = await shared.get(unheld.map(({ name }) => name));
    const offers = unheld.map((request, index): [Wanted, Page | undefined] => {
      const stored = cached[index];
      return [request, stored && stored.version === request.version ? fromCache(stored) : undefined];
    });
    await this.#adopt(view, offers, found);
    reads.redis += found.size - renewedCount;

    const missing = wanted.filter((request) => !found.has(request));
    if (missing.length > 0) {
      const [keys, versions] = [missing.map(({ key }) => key), missing.map(({ version }) => version)];
      const { epoch } = shared;
      const pages = await (replica?.load(view, keys, versions, clock()) ??
        loadPages(sql, view, keys, versions, clock()));
      for (const [index, request] of missing.entries()) found.set(request, pages[index] as Page);
      reads.postgres += missing.length;
      void shared.put(
        missing.map(({ name }, index) => toCacheWrite(name, pages[index] as Page)),
        { epoch },
      );
    }

    return wanted.map((request) => {
      const page = found.get(request) as Page;
      // The page may show a removal that no hint has announced yet. Other pages must not then bring it back.
      const channel = view.channel(request.key);
      watch.learn(channel, page.latestVersion);
      if (this.#revisions.has(channel)) this.#noteRevision(view, channel, page);
      const { countingSince = 0, readCount = 0, busyUntil = 0 } = this.#pages.peek(request.name) ?? {};
      this.#pages.set(request.name, { page, currentAt: request.askedAt, countingSince, readCount, busyUntil });
      return page;
    });
  }
}
