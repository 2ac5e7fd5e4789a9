import type { Sql } from '../../index.ts';
import type { List } from '../common/index.ts';
import { loadProfiles, type Profile } from '../profiles/index.ts';

/** Turns a list of rows about users into their profiles, each with some fields more. */
export async function withProfiles<Row extends { id: string }, More>(
  sql: Sql,
  { items, nextCursor }: List<Row>,
  more: (row: Row) => More,
): Promise<List<Profile & More>> {
  const profileOf = await loadProfiles(
    sql,
    items.map(({ id }) => id),
  );
  return { items: items.map((row) => ({ ...profileOf(row.id), ...more(row) })), nextCursor };
}
