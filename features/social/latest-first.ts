import { type Sql, Type } from '../../index.ts';
import { defineCursors, type List, toList, Whole } from '../common/index.ts';

export interface Link {
  id: string;
  since: number;
}

/** Lists one user's rows of a table, newest first. It needs an index on (owner, since, item). */
export function latestFirst(table: string, owner: string, item: string) {
  const allCursors = defineCursors(`${table}.${item}`, Type.Tuple([Whole, Type.String()]));
  const text = `select ${item} as id, since from ${table} where ${owner} = $1 and (since, ${item}) < ($2, $3)
    order by since desc, ${item} desc limit $4`;
  return async (sql: Sql, userId: string, query: { limit: number; cursor?: string }): Promise<List<Link>> => {
    const cursors = allCursors.of(userId);
    const before = cursors.read(query.cursor) ?? [Number.MAX_SAFE_INTEGER, ''];
    const rows = await sql.query<Link>(text, [userId, ...before, query.limit + 1]);
    return toList(rows, query.limit, ({ since, id }) => cursors.write([since, id]));
  };
}
