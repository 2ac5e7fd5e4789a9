// Reads the outbox on behalf of one copy of a projection.

import type { Sql, Statement } from '../platform/database/database.ts';
import { decodeViews } from '../protocol/codec.ts';
import type { ChangesBody, StoredChange } from '../store/changes.ts';
import { claimChanges } from '../store/changes.ts';
import { ChangeSet } from './change-set.ts';

export interface OutboxPage {
  changes: ChangeSet;
  traceparents: Set<string>;
  oldestAcceptedAt: number;
  hasMore: boolean;
  /** Moves the copy's positions past this page. */
  advance: Statement[];
}

export interface OutboxQuery {
  copy: number;
  sources: readonly string[];
  /** The last commit to read, by partition. */
  upTo?: readonly number[];
  keep?(source: string, change: StoredChange): boolean;
}

export async function readOutbox(tx: Sql, { copy, sources, upTo, keep }: OutboxQuery): Promise<OutboxPage> {
  const { commits, ...rest } = await claimChanges(tx, copy, sources, upTo);
  const page = { ...rest, changes: new ChangeSet(), traceparents: new Set<string>(), oldestAcceptedAt: Infinity };
  for (const { body, oldestAcceptedAt } of commits) {
    if (!body) continue;
    page.oldestAcceptedAt = Math.min(page.oldestAcceptedAt, oldestAcceptedAt);
    for (const [source, { changes, traceparents }] of Object.entries(decodeViews<ChangesBody>(body))) {
      if (!sources.includes(source)) continue;
      for (const traceparent of traceparents) page.traceparents.add(traceparent);
      for (const change of decodeViews<StoredChange[]>(changes)) {
        if (!keep || keep(source, change)) page.changes.add(source, change);
      }
    }
  }
  return page;
}
