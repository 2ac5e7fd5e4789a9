// Finding comments of any status, for moderators and for their own authors.

import { problem, type Sql, type Static, Type } from '../../../index.ts';
import { defineCursors, type List, TargetId, Time, toList, UserId, UserText, Whole } from '../../common/index.ts';
import { PLACES_PER_MS } from '../thread/stored.ts';
import { toSearchQuery } from './lexemes.ts';

export const SearchFields = Type.Object({
  q: Type.Optional(UserText(200)),
  authorId: Type.Optional(UserId),
  target: Type.Optional(TargetId),
  from: Type.Optional(Time),
  to: Type.Optional(Time),
});

export interface Filter extends Static<typeof SearchFields> {
  statuses?: string[];
  needsReview?: boolean;
}

/** Refuses what fits the schema but names no time or no word. */
export function checkFilter(part: string, { q, from, to }: Filter): void {
  const refuse = (name: string, what: string) => {
    throw problem('invalid_request', `${part}.${name} ${what}.`, { field: `${part}.${name}` });
  };
  if (q !== undefined && toSearchQuery(q) === '') refuse('q', 'must have a word or a sign');
  for (const [name, time] of Object.entries({ from, to }))
    if (time !== undefined && Number.isNaN(Date.parse(time))) refuse(name, 'must not be a leap second');
}

export const searchCursors = defineCursors('search', Type.Tuple([Whole, Type.String()]));
const placeOf = (time: string | undefined) => time && Date.parse(time) * PLACES_PER_MS;

/** Ids, in order of time. */
export async function searchPage(
  sql: Sql,
  filter: Filter,
  direction: 'asc' | 'desc',
  { limit, cursor }: { limit: number; cursor?: string },
  cursors = searchCursors.of(filter, direction),
): Promise<List<string>> {
  const params: unknown[] = [];
  const param = (value: unknown) => `$${params.push(value)}`;
  const where = (value: unknown, condition: string) =>
    value === undefined ? [] : [condition.replace('?', () => param(value))];
  const after = cursors.read(cursor);
  const conditions = [
    filter.needsReview ? 'needs_review' : 'true',
    ...where(filter.q && toSearchQuery(filter.q), 'words @@ ?::text::tsquery'),
    ...where(filter.authorId, 'author_id = ?'),
    ...where(filter.target, 'target = ?'),
    // An index gives rows in order only for an equality, and not for a list of one.
    ...(filter.statuses?.length === 1
      ? where(filter.statuses[0], 'status = ?')
      : where(filter.statuses, 'status = any(?::text[])')),
    ...where(placeOf(filter.from), 'place >= ?'),
    ...where(placeOf(filter.to), 'place < ?'),
    ...(after ? [`(place, id) ${direction === 'asc' ? '>' : '<'} (${after.map(param).join(', ')})`] : []),
  ];
  const rows = await sql.query<{ id: string; place: number }>(
    `select id, place from comment_search where ${conditions.join(' and ')}
     order by place ${direction}, id ${direction} limit ${param(limit + 1)}`,
    params,
  );
  const { items, nextCursor } = toList(rows, limit, ({ place, id }) => cursors.write([place, id]));
  return { items: items.map(({ id }) => id), nextCursor };
}
