import { deleteSome, ROWS_PER_DELETE } from '../platform/database/bulk.ts';
import type { Sql } from '../platform/database/database.ts';
/** An entry's stored value before and after one commit; null where there is none. */
export type StoredChange = [actorKey: string, entryKey: string, before: Uint8Array | null, after: Uint8Array | null];

/** The body of a row in hubbub.changes, by source. Each list is packed apart, so a reader decodes only its own. */
export type ChangesBody = Record<string, { changes: Uint8Array; traceparents: string[] }>;

/** A projection that is behind by more than this is rebuilt, so that it cannot make the outbox grow for ever. */
const KEPT_HOURS = 24;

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
