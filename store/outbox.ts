// Reads hubbub.changes on behalf of one copy of a projection.

import { bulk } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { groupBy } from '../platform/maps.ts';
import { ChangeSet } from '../projections/change-set.ts';
import { decodeViews } from '../protocol/codec.ts';
import type { ChangesBody, StoredChange } from './changes.ts';

const COMMITS_PER_PARTITION = 64;
const CHANGES_PER_PARTITION = 4000;

interface OutboxRow {
  partition: number;
  commitNumber: number;
  oldestAcceptedAt: number;
  /** Null if the commit changed none of the sources. */
  body: Buffer | null;
  isTaken: boolean;
}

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

/**
 * Locks the positions that are behind and that nobody else holds, and reads on from them. The lock is both the fence
 * and the way in which projection workers, on any number of nodes, share out the partitions.
 */
export async function claimChanges(tx: Sql, { copy, sources, upTo, keep }: OutboxQuery): Promise<OutboxPage> {
  const rows = await tx.query<OutboxRow>(
    prepared(`with claimed as materialized (
       select partition, commit_number from hubbub.projection_positions p
       where copy = $1 and commit_number < (select max(commit_number) from hubbub.changes where partition = p.partition)
       for update skip locked)
     select claimed.partition, page.commit_number as "commitNumber", oldest_accepted_at as "oldestAcceptedAt",
       is_taken as "isTaken", case when is_taken and is_relevant then body end as body
     from claimed, lateral (
       select *, row_number() over in_order <= ${COMMITS_PER_PARTITION}
         and sum(weight) over in_order - weight < ${CHANGES_PER_PARTITION} as is_taken
       from (
         select commit_number, oldest_accepted_at, body, sources && $2::text[] as is_relevant,
           case when sources && $2::text[] then greatest(change_count, octet_length(body) / 1000) else 0 end as weight
         from hubbub.changes where partition = claimed.partition and commit_number > claimed.commit_number
           and commit_number <= coalesce(($3::bigint[])[claimed.partition + 1], commit_number)
         order by commit_number limit ${COMMITS_PER_PARTITION + 1}) next
       window in_order as (order by commit_number)) page
     order by claimed.partition, page.commit_number`),
    [copy, sources, upTo ?? null],
  );

  const taken = rows.filter(({ isTaken }) => isTaken);
  const page: OutboxPage = {
    changes: new ChangeSet(),
    traceparents: new Set(),
    oldestAcceptedAt: Number.POSITIVE_INFINITY,
    hasMore: taken.length < rows.length,
    advance: bulk(
      [...groupBy(taken, (row) => row.partition).values()].map((group) => group.at(-1) as OutboxRow),
      {
        copy: ['integer', () => copy],
        partition: ['smallint', (row) => row.partition],
        commit_number: ['bigint', (row) => row.commitNumber],
      },
      (given) =>
        prepared(`update hubbub.projection_positions p set commit_number = given.commit_number from ${given}
        where p.copy = given.copy and p.partition = given.partition`),
    ),
  };
  for (const { body, oldestAcceptedAt } of taken) {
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
