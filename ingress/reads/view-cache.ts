import { LRUCache } from 'lru-cache';
import { Batcher } from '../../platform/batcher.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Sql } from '../../platform/database/database.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { SharedCache } from '../../platform/shared/shared-tier.ts';
import type { Metrics, Sample } from '../../platform/telemetry/metrics.ts';
import { isProblem } from '../../protocol/errors.ts';
import { type AnyView, fromCache, loadPages, pageName, toCacheWrite } from '../../store/pages.ts';
import type { Page, View, Views } from '../../store/view.ts';
import type { ChannelWatch } from './channel-watch.ts';

const LOAD_LIMITS = { maxWeight: 100, maxWaiting: 100, concurrency: 4 };
const PAGE_OVERHEAD_BYTES = 400;
const RECENT_FOR_MS = 100;

interface Wanted {
  key: unknown;
  name: string;
  version: number;
}

interface Tiers {
  batcher: Batcher<Wanted, Page>;
  reads: { memory: number; redis: number; postgres: number };
  /** Pages that were served moments ago, by key. It spares a hot key the naming and the LRU bookkeeping. */
  recent: Map<unknown, { page: Page; channel: { readonly version: number } | undefined }>;
}

export interface ViewCacheServices {
  sql: Sql;
  shared: SharedCache;
  watch: ChannelWatch;
  clock: Clock;
  metrics: Metrics;
  maxBytes: number;
}

/** Process memory, then Redis, then Postgres. A page older than its channel's known version is never served. */
export class ViewCache implements Views {
  readonly #services: ViewCacheServices;
  readonly #pages: LRUCache<string, Page>;
  readonly #loads = new Map<string, { version: number; page: Promise<Page> }>();
  readonly #tiers = new Map<AnyView, Tiers>();

  constructor(services: ViewCacheServices) {
    this.#services = services;
    this.#pages = new LRUCache({
      maxSize: services.maxBytes,
      sizeCalculation: (page, name) => PAGE_OVERHEAD_BYTES + name.length + page.bytes.length,
    });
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
    const { recent, reads } = this.#tiersOf(view);
    const last = recent.get(key);
    if (last && last.page.version === last.channel?.version && this.#isYoung(view, last.page)) {
      reads.memory++;
      return last.page as Page<Value>;
    }
    const { watch } = this.#services;
    const channel = view.channel(key);
    const name = pageName(view, key);
    const version = watch.peek(channel);
    const page =
      version === undefined
        ? watch.check(channel).then(
            (checked) => this.#find(view, { key, name, version: checked }),
            (error) => this.#fallBack(name, watch.lastKnown(channel), error),
          )
        : this.#find(view, { key, name, version });
    if (typeof key === 'string' && !(page instanceof Promise)) {
      if (recent.size === 0) setTimeout(() => recent.clear(), RECENT_FOR_MS).unref();
      recent.set(key, { page, channel: watch.follow(channel) });
    }
    return page as Page<Value> | Promise<Page<Value>>;
  }

  #find(view: AnyView, wanted: Wanted): Page | Promise<Page> {
    const { name, version } = wanted;
    const tiers = this.#tiersOf(view);
    const held = this.#pages.get(name);
    const underWay = held?.version === version && this.#isYoung(view, held) ? held : this.#loadUnderWay(wanted);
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
    const held = this.#pages.get(name);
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
      recent: new Map(),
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
    const { sql, shared, watch, clock } = this.#services;
    const { reads } = this.#tiersOf(view);
    const found = new Map<Wanted, Page>();
    const held = wanted.map((request): [Wanted, Page | undefined] => {
      const page = this.#pages.peek(request.name);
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
      const pages = await loadPages(
        sql,
        view,
        missing.map(({ key }) => key),
        missing.map(({ version }) => version),
        clock(),
      );
      for (const [index, request] of missing.entries()) found.set(request, pages[index] as Page);
      reads.postgres += missing.length;
      void shared.put(missing.map(({ name }, index) => toCacheWrite(name, pages[index] as Page)));
    }

    return wanted.map((request) => {
      const page = found.get(request) as Page;
      // The page may show a removal that no hint has announced yet. Other pages must not then bring it back.
      watch.learn(view.channel(request.key), page.latestVersion);
      this.#pages.set(request.name, page);
      return page;
    });
  }
}
