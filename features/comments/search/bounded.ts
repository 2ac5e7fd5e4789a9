// Readers' search. Each of its three steps reads a fixed number of rows at most, however common or rare the words are.
import type { Sql } from '../../../index.ts';
import { firstRows } from '../lists/tables.ts';
import { toSearchQuery } from './lexemes.ts';

/** A common word fills a page from the newest comments. */
export const FIRST_SCAN = 1000;
/** A rare word has few enough comments in the index to sort them all. */
export const MAX_CANDIDATES = 5000;
/** Any other is looked for among this many, and the cursor goes on from there. */
export const LONG_SCAN = 10_000;

export type Position = [place: number, id: string];

export interface Search {
  q: string;
  /** Without one, every public target. */
  target?: string;
  before: Position;
  limit: number;
}

interface Row {
  id: string;
  place: number;
  isFound: boolean;
  /** The step stopped at its bound. */
  isCut: boolean;
}

const FIELDS = 'id, place, target, status, words';
const NEWEST = 'order by place desc, id desc';

export async function searchVisible(
  sql: Sql,
  { q, target, before, limit }: Search,
): Promise<{ ids: string[]; next?: Position }> {
  const params = [toSearchQuery(q), target, ...before, limit + 1];
  const inReach = `(place, id) < ($3, $4) and ${target === undefined ? '$2::text is null' : 'target = $2'}`;
  const isFound = `status = 'visible' and words @@ $1::text::tsquery and ($2::text is not null
    or not exists (select from unlisted_targets where target = seen.target offset 0))`;

  const scan = (count: number) =>
    sql.query<Row>(
      `select * from (
         select id, place, ${isFound} as "isFound", row_number() over () = ${count} as "isCut"
         from (select ${FIELDS} from comment_search where ${inReach} ${NEWEST} ${firstRows(count)}) seen) judged
       where "isFound" or "isCut" limit $5`,
      params,
    );
  // The planner is not shown the words, so it takes the index whatever its statistics say. Their order is checked
  // afterwards, since the index cannot tell it and the rows that fail would not count towards the bound.
  const lookUp = () =>
    sql.query<Row>(
      `select id, place, true as "isFound", "isCut" from (
         select *, count(*) over () > ${MAX_CANDIDATES} as "isCut" from (select $6::text::tsquery as asked offset 0) given,
           lateral (select ${FIELDS} from comment_search where words @@ asked limit ${MAX_CANDIDATES + 1}) candidates) seen
       where "isCut" or (${inReach} and ${isFound}) ${NEWEST} limit $5`,
      [...params, toSearchQuery(q, '&')],
    );
  const isCut = (rows: Row[]) => rows.some((row) => row.isCut);

  let rows = await scan(FIRST_SCAN);
  if (rows.length <= limit && isCut(rows)) {
    rows = await lookUp();
    if (isCut(rows)) rows = await scan(LONG_SCAN);
  }
  const page = rows.slice(0, limit);
  const last = rows.length > limit || isCut(rows) ? page.at(-1) : undefined;
  return { ids: page.filter((row) => row.isFound).map(({ id }) => id), next: last && [last.place, last.id] };
}
