import { LRUCache } from 'lru-cache';
import type { NodeServices, Page } from '../../../index.ts';
import { type Awaitable, andThen, perNode } from '../../common/index.ts';
import type { CommentPage, PagesView } from './pages.ts';
import type { Walk } from './walk.ts';

const COUNTING_MS = 250;
const BUSY_READS = 100;
const BUSY_FOR_MS = 2000;
const REFRESH_AFTER_MS = 200;
const KEPT_FOR_MS = 450;
const WATCHED_TARGETS = 1000;
const KEPT_BYTES = 16 * 2 ** 20;

interface Heat {
  countingSince: number;
  reads: number;
  busyUntil: number;
  /** The highest that this node has shown while the target was busy. */
  revision: number;
  /** A crowd mostly reads one list, so its name is made once. */
  lastKey?: Walk;
  lastName: string;
}

interface Kept {
  page: Page<CommentPage>;
  askedAt: number;
  isRefreshing: boolean;
}

/**
 * Every like raises a target's version, which would make a crowd of readers wait for a load many times a second.
 * So a busy target's first pages are refreshed a few times a second, behind the readers' backs. A page is never
 * served once this node has shown a later edit or removal.
 */
export class BusyPages {
  readonly #view: PagesView;
  readonly #memoryOf = perNode(() => ({
    heats: new LRUCache<string, Heat>({ max: WATCHED_TARGETS }),
    kept: new LRUCache<string, Kept>({ maxSize: KEPT_BYTES, sizeCalculation: ({ page }) => page.bytes.length }),
  }));

  constructor(view: PagesView) {
    this.#view = view;
  }

  get(node: NodeServices, key: Walk): Awaitable<Page<CommentPage>> {
    const now = performance.now();
    const { heats, kept } = this.#memoryOf(node);
    const heat = countRead(heats, key.target, now);
    if (now > heat.busyUntil || key.cursor !== undefined) return this.#load(node, key, heat);

    if (!isSameList(heat.lastKey, key))
      Object.assign(heat, { lastKey: key, lastName: `${key.order} ${key.limit} ${key.rootId ?? key.target}` });
    const name = heat.lastName;
    const held = kept.get(name);
    const isUsable = held && now - held.askedAt < KEPT_FOR_MS && held.page.value.revision >= heat.revision;
    if (isUsable && (held.isRefreshing || now - held.askedAt < REFRESH_AFTER_MS)) return held.page;
    const fresh = andThen(this.#load(node, key, heat), (page) => {
      if (now >= (kept.peek(name)?.askedAt ?? 0)) kept.set(name, { page, askedAt: now, isRefreshing: false });
      return page;
    });
    if (!isUsable || !(fresh instanceof Promise)) return fresh;
    held.isRefreshing = true;
    // Readers meet a failure once the held page has run out.
    fresh.catch(() => {});
    return held.page;
  }

  #load(node: NodeServices, key: Walk, heat: Heat): Awaitable<Page<CommentPage>> {
    return andThen(node.views.get(this.#view, key), (page) => {
      if (performance.now() <= heat.busyUntil) heat.revision = Math.max(heat.revision, page.value.revision);
      return page;
    });
  }
}

const isSameList = (last: Walk | undefined, key: Walk) =>
  last?.order === key.order && last.limit === key.limit && last.rootId === key.rootId;

function countRead(heats: LRUCache<string, Heat>, target: string, now: number): Heat {
  let heat = heats.get(target);
  if (!heat) {
    heat = { countingSince: now, reads: 0, busyUntil: -1, revision: 0, lastKey: undefined, lastName: '' };
    heats.set(target, heat);
  }
  if (now - heat.countingSince > COUNTING_MS) Object.assign(heat, { countingSince: now, reads: 0 });
  if (++heat.reads >= BUSY_READS) heat.busyUntil = now + BUSY_FOR_MS;
  return heat;
}
