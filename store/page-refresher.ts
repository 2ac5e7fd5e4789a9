import { Pump } from '../platform/pump.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { WantedPage } from './pages.ts';
import { pageName } from './pages.ts';

const EVERY_MS = 200;
const LONGEST_PAUSE_MS = 10_000;
const IDLE_MS = 3_600_000;
/** Pages past this many are left to their readers. */
const MAX_PAGES = 500;

/** Loads pages behind their readers' backs: five times a second, or less often if that would take over its share of time. */
export class PageRefresher {
  readonly #wanted = new Map<string, WantedPage & { until: number }>();
  readonly #pump: Pump;

  constructor(shareOfTime: number, logger: Logger, load: (pages: WantedPage[]) => Promise<unknown>) {
    this.#pump = new Pump('refreshing pages', logger, async () => {
      const startedAt = performance.now();
      const pages = [...this.#wanted.values()];
      for (const [name, { until }] of this.#wanted) if (until <= startedAt) this.#wanted.delete(name);
      await load(pages);
      const gatherMs = Math.min(Math.max(EVERY_MS, (performance.now() - startedAt) / shareOfTime), LONGEST_PAUSE_MS);
      return { againInMs: this.#wanted.size > 0 ? 0 : IDLE_MS, gatherMs };
    });
  }

  /** At least once, and then for this long. */
  refresh(page: WantedPage, forMs = 0): void {
    const name = pageName(page.view, page.key);
    const known = this.#wanted.get(name);
    if (!known && this.#wanted.size >= MAX_PAGES) return;
    this.#wanted.set(name, { ...page, until: Math.max(known?.until ?? 0, performance.now() + forMs) });
    this.#pump.wake();
  }

  stop(): Promise<void> {
    return this.#pump.stop();
  }
}
