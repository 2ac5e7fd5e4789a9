import { problem } from '../../protocol/errors.ts';
import type { List } from './schemas.ts';

export const writeCursor = (position: string): string => Buffer.from(position).toString('base64url');

/** The position that the cursor holds, which must match `form`. */
export function readCursor(cursor: string | undefined, form: RegExp, field = 'query.cursor'): string | undefined {
  if (cursor === undefined) return undefined;
  const position = Buffer.from(cursor, 'base64url').toString();
  if (form.test(position) && writeCursor(position) === cursor) return position;
  throw problem('invalid_cursor', `${field} is not one that this route gave. Start again without it.`, { field });
}

/** `rows` has one more than the limit if there is a next page. */
export function pageOf<Row, Item>(
  rows: Row[],
  limit: number,
  positionOf: (row: Row) => string,
  itemOf: (row: Row) => Item,
): List<Item> {
  const nextCursor = rows.length > limit ? writeCursor(positionOf(rows[limit - 1] as Row)) : null;
  return { items: rows.slice(0, limit).map(itemOf), nextCursor };
}
