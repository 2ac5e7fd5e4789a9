// hubbub.entries, read in the order of their names.

import type { Sql, Transaction } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { groupBy } from '../platform/maps.ts';
import { packedRun } from '../protocol/codec.ts';
import type { EntryAddress, Source } from './entries.ts';
import { actorRange } from './entries.ts';
import { HEADS, loadHeads } from './partitions.ts';

/** An entry's place in that order. */
export type EntryPosition = [actor: string, entry: string];

export interface StoredEntry extends EntryAddress {
  value: Buffer;
}

// Postgres orders these columns by their UTF-8 bytes, which is not the order of JavaScript's strings.
export const compareText = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** One descent of the index for each actor, however many entries it has. */
export function listActors(sql: Sql, after: string, before: string, limit: number) {
  const next = (last: string) =>
    `(select actor from hubbub.entries where actor > ${last} and actor < $2 order by actor limit 1)`;
  return sql.query<{ name: string }>(
    `with recursive found(name) as (select ${next('$1')} union all select ${next('name')} from found where name is not null)
     select name from found where name is not null limit $3`,
    [after, before, limit],
  );
}

export interface EntryRange {
  /** Names after this one. */
  after?: string;
  /** Without it, all collections. The state is in none. */
  collection?: string;
  limit?: number;
}

/** For each of the actors, its first entries in the range. */
export function listEntries(sql: Sql, actors: readonly string[], { after = '', collection, limit }: EntryRange) {
  // Collections start with a letter, and those that the engine keeps for the actor with "_". Its state has a "$".
  const [low, high] = collection ? actorRange(collection) : ['A', '{'];
  return sql.query<StoredEntry>(
    `select page.* from unnest($1::text[]) as wanted(actor), lateral (
       select actor, entry, value from hubbub.entries
       where actor = wanted.actor and entry > $2 and entry >= $3 and entry < $4 order by entry limit $5) page`,
    [actors, after, low, high, limit],
  );
}

export interface Chunk {
  /** Each partition's commit number in the snapshot that the entries come from. */
  heads: number[];
  entries: StoredEntry[];
  scannedCount: number;
  /** Null after the last chunk. */
  scannedTo: EntryPosition | null;
}

const BYTES_PER_CHUNK = 8 * 2 ** 20;

/**
 * Goes through the next entries of the sources' actors, and gives those that are of the sources. With `mentioning`, it
 * gives only those that have that text in their names, or as a whole string in their value, apart from the `wholly` read sources.
 */
export async function scanEntries(
  sql: Sql,
  sources: readonly Source[],
  after: EntryPosition,
  { limit, wholly = [], ...narrowing }: { limit: number; mentioning?: string; wholly?: readonly Source[] },
): Promise<Chunk> {
  const ranges = sources.map(({ actorType }) => actorRange(actorType)).sort((a, b) => compareText(a[0], b[0]));
  const range = ranges.find(([, high]) => compareText(after[0], high) < 0);
  if (!range) return { heads: await loadHeads(sql), entries: [], scannedCount: 0, scannedTo: null };
  const [low, high] = range;
  const mentioning = wholly.some(({ actorType }) => actorRange(actorType)[0] === low)
    ? undefined
    : narrowing.mentioning;
  const from = compareText(after[0], low) < 0 ? [low, ''] : after;
  const collections = sources.flatMap(({ actorType, collection }) =>
    actorRange(actorType)[0] === low ? collection : [],
  );

  const rows = await sql.query<EntryAddress & { heads: number[] | null; value: Buffer | null; number: number }>(
    `with scanned as materialized (
       select * from (
         select *, row_number() over in_order as number, coalesce(sum(octet_length(value)) over in_order, 0) as bytes from (
           select actor, entry, case when split_part(entry, '/', 1) = any($4::text[]) and ($5::text is null
             or strpos(actor, $5) > 0 or strpos(entry, $5) > 0 or position($6::bytea in value) > 0) then value end as value
           from hubbub.entries where (actor, entry) > ($1, $2) and actor < $3 order by actor, entry limit $7) next
         window in_order as (order by actor, entry)) numbered
       where bytes <= ${BYTES_PER_CHUNK} or number = 1)
     select ${HEADS} as heads, '' as actor, '' as entry, null::bytea as value, 0 as number
     union all
     select null, actor, entry, value, number from scanned where value is not null or number = (select max(number) from scanned)
     order by number`,
    [...from, high, collections, mentioning, mentioning && packedRun(mentioning), limit],
  );
  const last = rows.at(-1);
  return {
    heads: rows[0]?.heads ?? [],
    entries: rows.filter((row) => row.value) as StoredEntry[],
    scannedCount: last?.number ?? 0,
    scannedTo: last?.number ? [last.actor, last.entry] : [high, ''],
  };
}

/** The planner's guess, since counting would cost as much as the scan itself. */
export async function estimateEntries(sql: Sql, sources: readonly Source[]): Promise<number> {
  let total = 0;
  for (const type of new Set(sources.map(({ actorType }) => actorType))) {
    const [explained] = await sql.query<{ 'QUERY PLAN': [{ Plan: { 'Plan Rows': number } }] }>(
      'explain (format json) select from hubbub.entries where actor > $1 and actor < $2',
      actorRange(type),
    );
    total += explained?.['QUERY PLAN'][0].Plan['Plan Rows'] ?? 0;
  }
  return total;
}

/** After a bulk load, so that the first plans fit. */
export const analyseEntries = (tx: Transaction): Promise<void> => tx.script('analyze hubbub.entries');

/** From `low` up to, but without, `high`. */
export interface WantedRange {
  actor: string;
  low: string;
  high: string;
  reverse: boolean;
  limit: number;
}

export interface LoadedRange {
  /** In the direction asked for. Unless the range is empty, there is at least one. */
  entries: { entry: string; value: Buffer }[];
  isWhole: boolean;
}

const rangeRows = (direction: 'asc' | 'desc') => `
  select place::int, entry, value, number::int, total::int from wanted, lateral (
    select *, count(*) over () as total, row_number() over in_order as number,
      sum(octet_length(value)) over in_order - octet_length(value) as bytes_before
    from (select entry, value from hubbub.entries where actor = wanted.actor and entry >= low and entry < high
      order by entry ${direction} limit row_limit) page
    window in_order as (order by entry ${direction})) numbered
  where is_reversed = ${direction === 'desc'} and bytes_before < $6`;

/** The first entries of each range, up to its limit or until they pass so many bytes. */
export async function loadRanges(sql: Sql, ranges: readonly WantedRange[], maxBytes: number): Promise<LoadedRange[]> {
  const fields = ['actor', 'low', 'high', 'reverse', 'limit'] as const;
  const rows = await sql.query<Pick<StoredEntry, 'entry' | 'value'> & Record<'place' | 'number' | 'total', number>>(
    prepared(`with wanted as (select * from unnest($1::text[], $2::text[], $3::text[], $4::boolean[], $5::int[])
       with ordinality as given(actor, low, high, is_reversed, row_limit, place))
     ${rangeRows('asc')} union all ${rangeRows('desc')}`),
    [...fields.map((field) => ranges.map((range) => range[field])), maxBytes],
  );
  const byPlace = groupBy(rows, (row) => row.place);
  return ranges.map(({ limit }, index) => {
    const entries = (byPlace.get(index + 1) ?? []).sort((a, b) => a.number - b.number);
    return { entries, isWhole: entries.length < limit && entries.length === (entries[0]?.total ?? 0) };
  });
}
