// hubbub.changes: the outbox that projections follow, with a row for each commit that changed entries.
import { bulk, deleteSome, ROWS_PER_DELETE } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';

const COMMITS_PER_PARTITION = 64;
const CHANGES_PER_PARTITION = 4000;
/** A projection that is behind by more than this is rebuilt, so that it cannot make the outbox grow for ever. */
const KEPT_HOURS = 24;
/** Bounds the cost of asking about a projection that is hours behind. */
export const COUNTED_COMMITS = 10_000;
/** Changes that are this fresh are only on their way. */
const USUAL_LAG_MS = 3000;

/** An entry's stored value before and after one commit; null where there is none. */
export type StoredChange = [actorKey: string, entryKey: string, before: Uint8Array | null, after: Uint8Array | null];

/** The body of a row in hubbub.changes, by source. Each list is packed apart, so a reader decodes only its own. */
export type ChangesBody = Record<string, { changes: Uint8Array; traceparents: string[] }>;

export interface ChangesRow {
  partition: number;
  commitNumber: number;
  oldestAcceptedAt: number;
  changeCount: number;
  sources: string[];
  body: Buffer;
}

export function changeWrites(rows: readonly ChangesRow[], now: number): Statement[] {
  return bulk(
    rows,
    {
      partition: ['smallint', (row) => row.partition],
      commit_number: ['bigint', (row) => row.commitNumber],
      committed_at: ['bigint', () => now],
      oldest_accepted_at: ['bigint', (row) => row.oldestAcceptedAt],
      change_count: ['integer', (row) => row.changeCount],
      sources: ['text', (row) => row.sources.join(' ')],
      body: ['bytea', (row) => row.body],
    },
    (given) =>
      prepared(`insert into hubbub.changes
      select partition, commit_number, committed_at, oldest_accepted_at, change_count, string_to_array(sources, ' '), body
      from ${given}`),
  );
}

interface ClaimedRow extends Pick<ChangesRow, 'partition' | 'commitNumber' | 'oldestAcceptedAt'> {
  /** Null if the commit changed none of the sources. */
  body: Buffer | null;
  isTaken: boolean;
}

/**
 * Locks the positions that are behind and that nobody else holds, and reads on from them. The lock is both the fence
 * and the way in which projection workers, on any number of nodes, share out the partitions.
 */
export async function claimChanges(tx: Sql, copy: number, sources: readonly string[], upTo?: readonly number[]) {
  const rows = await tx.query<ClaimedRow>(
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
  const advance = bulk(
    [...new Map(taken.map((row) => [row.partition, row])).values()],
    {
      copy: ['integer', () => copy],
      partition: ['smallint', (row) => row.partition],
      commit_number: ['bigint', (row) => row.commitNumber],
    },
    (given) =>
      prepared(`update hubbub.projection_positions p set commit_number = given.commit_number from ${given}
      where p.copy = given.copy and p.partition = given.partition`),
  );
  return { commits: taken, hasMore: taken.length < rows.length, advance };
}

/** How far one copy is behind in one partition. */
export interface Lag {
  copy: number;
  partition: number;
  position: number;
  commitCount: number;
  /** When the first of those commits was made. */
  behindSince: number | null;
  /** These three count only the commits that hold something for the copy. */
  changeCount: number;
  overdueCount: number;
  waitingSince: number | null;
}

/** Takes each copy's sources, by its id. */
export function loadLag(sql: Sql, sources: ReadonlyMap<number, readonly string[]>): Promise<Lag[]> {
  return sql.query(
    `select copy, partition, commit_number as position, lag.*
     from unnest($1::int[], $2::text[]) as own(copy, followed) join hubbub.projection_positions p using (copy), lateral (
       select count(*) as "commitCount", min(committed_at) as "behindSince",
         coalesce(sum(change_count) filter (where is_followed), 0) as "changeCount",
         coalesce(sum(change_count) filter (where is_followed and committed_at < newest - ${USUAL_LAG_MS}), 0) as "overdueCount",
         min(committed_at) filter (where is_followed) as "waitingSince"
       from (select *, max(committed_at) over () as newest from (
         select change_count, committed_at, sources && string_to_array(followed, ' ') as is_followed from hubbub.changes
         where partition = p.partition and commit_number > p.commit_number
         order by commit_number limit ${COUNTED_COMMITS}) next) unread) lag`,
    [[...sources.keys()], [...sources.values()].map((names) => names.join(' '))],
  );
}

/** A change holds the value before it, and leaves the outbox once every copy of every projection has read it. */
export async function hasChangesUpTo(sql: Sql, heads: readonly number[]): Promise<boolean> {
  const text = 'select from hubbub.changes where commit_number <= ($1::bigint[])[partition + 1] limit 1';
  return (await sql.query(text, [heads])).length > 0;
}

/** Deletes what every projection has read. Gives whether there may be more. */
export async function trimChanges(sql: Sql, partitions: readonly number[]): Promise<boolean> {
  await sql.query(
    `update hubbub.projection_copies set abandoned = true where not abandoned and id in (
       select copy from hubbub.projection_positions p
       where partition = any($1::smallint[]) and (select hubbub.age_hour()) - ${KEPT_HOURS} > (
         select hour from hubbub.changes c
         where c.partition = p.partition and c.commit_number > p.commit_number order by commit_number limit 1))`,
    [partitions],
  );
  return deleteSome(
    sql,
    'hubbub.changes',
    `select followed.ctid from hubbub.partitions p, lateral (
       select ctid from hubbub.changes where partition = p.partition and commit_number <= coalesce((
         select min(commit_number) from hubbub.projection_positions join hubbub.projection_copies on id = copy
         where partition = p.partition and not abandoned), p.commit_number) limit ${ROWS_PER_DELETE}) followed
     where p.partition = any($1::smallint[])`,
    [partitions],
  );
}
