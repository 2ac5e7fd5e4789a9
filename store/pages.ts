// Loading pages from Postgres, and their form in Redis.

import type { Sql } from '../platform/database/database.ts';
import { groupBy } from '../platform/maps.ts';
import type { CacheWrite, SharedCache, Versioned } from '../platform/redis/shared-tier.ts';
import { decodeViews, detach, encode } from '../protocol/codec.ts';
import { loadVersions } from './channels.ts';
import { LONGEST_PAGE_AGE_MS, Page, type View } from './view.ts';

export type AnyView = View<unknown, unknown>;

export interface WantedPage {
  view: AnyView;
  key: unknown;
  /** Only if someone has read it lately. */
  onlyIfRead?: boolean;
}

export const pageName = (view: AnyView, key: unknown): string =>
  `page:${view.name}:${typeof key === 'string' ? `'${key}` : JSON.stringify(key)}`;

/** `versions` must have been read before this call. */
export async function loadPages(
  sql: Sql,
  view: AnyView,
  keys: unknown[],
  versions: number[],
  now: number,
): Promise<Page[]> {
  const proofs = new Map<number, unknown>();
  const values = await view.load(
    sql,
    keys.map((key, index) => ({ key, cursor: String(versions[index]), keep: (proof) => proofs.set(index, proof) })),
    now,
  );
  if (values.length !== keys.length) throw new Error(`View "${view.name}" must load one value for each request.`);
  const latest = await loadVersions(
    sql,
    keys.map((key) => view.channel(key)),
  );
  return values.map((value, index) => {
    const bytes = detach(Buffer.from(JSON.stringify(value ?? null)));
    return new Page(bytes, versions[index] as number, latest[index] as number, now, proofs.get(index));
  });
}

export function toCacheWrite(name: string, page: Page): CacheWrite {
  const value = encode([page.latestVersion, page.checkedAt, page.bytes, page.proof]);
  return { key: name, version: page.version, value, ttlMs: LONGEST_PAGE_AGE_MS };
}

export function fromCache({ version, value }: Versioned): Page {
  const [latestVersion, checkedAt, bytes, proof] = decodeViews<[number, number, Uint8Array, unknown]>(value);
  return new Page(detach(bytes), version, latestVersion, checkedAt, proof ?? undefined);
}

/** Keeps hot lists and counters in Redis, as absolute values under their channel's version. */
export async function sharePages(
  sql: Sql,
  cache: SharedCache,
  pages: readonly WantedPage[],
  now: number,
): Promise<void> {
  const { epoch } = cache;
  const isCached = await cache.has(pages.map(({ view, key }) => pageName(view, key)));
  const wanted = pages.filter(({ onlyIfRead }, index) => !onlyIfRead || isCached[index]);
  for (const [view, own] of groupBy(wanted, (page) => page.view)) {
    const keys = own.map(({ key }) => key);
    const versions = await loadVersions(
      sql,
      keys.map((key) => view.channel(key)),
    );
    const loaded = await loadPages(sql, view, keys, versions, now);
    // Only a reader extends a page's life, or one that nobody reads would be kept warm for ever.
    await cache.put(
      loaded.map((page, index) => toCacheWrite(pageName(view, keys[index]), page)),
      { epoch, keepExpiry: true },
    );
  }
}
