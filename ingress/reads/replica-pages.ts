import type { Database, Sql } from '../../platform/database/database.ts';
import { withDeadline } from '../../platform/deadline.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { OutageLog } from '../../platform/telemetry/outage-log.ts';
import { loadVersions } from '../../store/channels.ts';
import { type AnyView, loadPages } from '../../store/pages.ts';
import type { Page } from '../../store/view.ts';

/** A page also shows rows that raise no channel, such as names, so a version alone cannot vouch for a replica. */
const LONGEST_LAG_MS = 250;
const LOAD_TIMEOUT_MS = 1000;
const PAUSE_AFTER_FAILURE_MS = 2000;

/** Loads pages from a read replica when that gives what the primary would, and from the primary otherwise. */
export class ReplicaPages {
  readonly #primary: Sql;
  readonly #replica: Database;
  readonly #outage: OutageLog;
  /** How far the primary's write-ahead log had come, a moment ago. */
  #mark: { position: Promise<unknown>; askedAt: number } | undefined;
  #pausedUntil = 0;

  constructor(primary: Sql, replica: Database, logger: Logger) {
    this.#primary = primary;
    this.#replica = replica;
    this.#outage = new OutageLog(logger, 'load pages from the replica');
  }

  /** `versions` are those that the pages will be served under. */
  async load(view: AnyView, keys: unknown[], versions: number[], now: number): Promise<Page[]> {
    const found = await this.#tryReplica(view, keys, versions, now);
    const rest = [...keys.keys()].filter((index) => !found.has(index));
    for (const [index, page] of await loadSome(this.#primary, view, keys, versions, now, rest)) found.set(index, page);
    return keys.map((_, index) => found.get(index) as Page);
  }

  async #tryReplica(view: AnyView, keys: unknown[], versions: number[], now: number): Promise<Map<number, Page>> {
    if (performance.now() < this.#pausedUntil) return new Map();
    const position = await this.#primaryPosition();
    // In one transaction, since the address may lead to several replicas.
    const loading = this.#replica.transaction(async (tx) => {
      const caughtUp = await tx.query('select where pg_last_wal_replay_lsn() >= $1::pg_lsn', [position]);
      if (caughtUp.length === 0) return new Map<number, Page>();
      const held = await loadVersions(
        tx,
        keys.map((key) => view.channel(key)),
      );
      const current = [...keys.keys()].filter((index) => held[index] === versions[index]);
      return loadSome(tx, view, keys, versions, now, current);
    });
    try {
      const pages = await withDeadline(loading, LOAD_TIMEOUT_MS, 'The replica');
      this.#outage.succeeded();
      return pages;
    } catch (error) {
      this.#outage.failed(error);
      this.#pausedUntil = performance.now() + PAUSE_AFTER_FAILURE_MS;
      return new Map();
    }
  }

  /** Null, which no replica has reached, if the primary does not tell. */
  #primaryPosition(): Promise<unknown> {
    if (!this.#mark || performance.now() - this.#mark.askedAt > LONGEST_LAG_MS) {
      const position = this.#primary.query('select pg_current_wal_flush_lsn()::text as position').then(
        ([row]) => row?.position,
        () => null,
      );
      this.#mark = { position, askedAt: performance.now() };
    }
    return this.#mark.position;
  }
}

async function loadSome(sql: Sql, view: AnyView, keys: unknown[], versions: number[], now: number, indexes: number[]) {
  const pick = <Item>(items: Item[]) => indexes.map((index) => items[index] as Item);
  const pages = indexes.length > 0 ? await loadPages(sql, view, pick(keys), pick(versions), now) : [];
  return new Map(pages.map((page, at) => [indexes[at] as number, page]));
}
