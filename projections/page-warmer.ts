import type { Clock } from '../platform/clock.ts';
import type { Sql } from '../platform/database/database.ts';
import { groupBy } from '../platform/maps.ts';
import { Pump } from '../platform/pump.ts';
import type { SharedCache } from '../platform/shared/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import { loadVersions } from '../store/channels.ts';
import { type AnyView, loadPages, pageName, toCacheWrite } from '../store/pages.ts';

const EVERY_MS = 250;
/** Many pages are warmed less often, since each may be outdated again before anyone reads it. */
const SHARE_OF_TIME = 0.05;
const LONGEST_PAUSE_MS = 10_000;
const IDLE_MS = 3_600_000;
/** Pages past this many are left to their first reader. */
const MAX_PAGES_PER_ROUND = 500;

export interface Warming {
  view: AnyView;
  key: unknown;
  onlyIfRead: boolean;
}

/** Keeps hot lists and counters in Redis, as absolute values under their channel's version. */
export class PageWarmer {
  readonly #cache: SharedCache;
  readonly #waiting = new Map<string, Warming>();
  readonly #pump: Pump;

  constructor(sql: Sql, cache: SharedCache, clock: Clock, logger: Logger) {
    this.#cache = cache;
    this.#pump = new Pump('page warming', logger, async () => {
      const startedAt = performance.now();
      const taken = [...this.#waiting];
      this.#waiting.clear();
      const isCached = await cache.has(taken.map(([name]) => name));
      const wanted = taken
        .map(([, warming]) => warming)
        .filter(({ onlyIfRead }, index) => !onlyIfRead || isCached[index]);
      for (const [view, warmings] of groupBy(wanted, (warming) => warming.view)) {
        const keys = warmings.map(({ key }) => key);
        const versions = await loadVersions(
          sql,
          keys.map((key) => view.channel(key)),
        );
        const pages = await loadPages(sql, view, keys, versions, clock());
        // Only a reader extends a page's life, or one that nobody reads would be kept warm for ever.
        await cache.put(
          pages.map((page, index) => toCacheWrite(pageName(view, keys[index]), page)),
          { keepExpiry: true },
        );
      }
      return {
        againInMs: IDLE_MS,
        gatherMs: Math.min(Math.max(EVERY_MS, (performance.now() - startedAt) / SHARE_OF_TIME), LONGEST_PAUSE_MS),
      };
    });
  }

  add(warmings: readonly Warming[]): void {
    if (!this.#cache.enabled || warmings.length === 0) return;
    for (const warming of warmings) {
      if (this.#waiting.size < MAX_PAGES_PER_ROUND) this.#waiting.set(pageName(warming.view, warming.key), warming);
    }
    this.#pump.wake();
  }

  stop(): Promise<void> {
    return this.#pump.stop();
  }
}
