import type { Shape } from '../platform/database/bulk.ts';
import { bulkDelete, bulkInsert } from '../platform/database/bulk.ts';
import { columns } from '../platform/database/columns.ts';
import type { Sql } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { decode, encode } from '../protocol/codec.ts';

export const STATE = '$state';
/** The engine's note on why an actor's messages must wait. */
export const CONTROL = '$control';
/** The engine's own collections, which go with their actor: the answers that it awaits, and its repeating timers. */
export const AWAITED = '_awaited';
export const REPEATS = '_repeats';

/** One actor type's state, or one of its collections: what projections follow and routes read. */
export interface Source<Value = unknown> {
  readonly actorType: string;
  /** A collection's name, or `$state`. */
  readonly collection: string;
  /** Reads a stored value, upgrading it if it is older than this code. Projections also say where it is kept. */
  read(stored: Uint8Array, place?: { actorKey: string; key: string }): Value;
  /** The same, for one that is unpacked. It may change the value that it is given. */
  upgrade(version: number, value: unknown): Value;
}

export const actorName = (type: string, key: string): string => `${type}/${key}`;
export const entryName = (collection: string, key: string): string =>
  collection === STATE ? STATE : `${collection}/${key}`;
export const sourceName = (source: Pick<Source, 'actorType' | 'collection'>): string =>
  `${source.actorType}/${source.collection}`;

/** Takes an actor's or an entry's name apart. Types and collections have no slash; keys may. */
export function splitName(name: string): [prefix: string, key: string] {
  const slash = name.indexOf('/');
  return slash < 0 ? [name, ''] : [name.slice(0, slash), name.slice(slash + 1)];
}

/** Every actor of a type sorts after the first bound and before the second. */
export const actorRange = (type: string): [string, string] => [`${type}/`, `${type}0`];

export const packEntry = (version: number, value: unknown): Buffer => encode([version, value]);
export const unpackEntry = <Value = unknown>(stored: Uint8Array) => decode<[version: number, value: Value]>(stored);

/** Thrown on reading a value that newer code wrote. */
export class NeedsNewerCode extends Error {
  override name = 'NeedsNewerCode';
}

export interface EntryAddress {
  actor: string;
  entry: string;
}

function entryLoader(condition = '') {
  // The limit makes each lookup use the index, however small the planner believes the table to be.
  const text = prepared(`select wanted.place::int, found.value
    from unnest($1::text[], $2::text[]) with ordinality as wanted(actor, entry, place), lateral (
      select value from hubbub.entries found where actor = wanted.actor and entry = wanted.entry ${condition} limit 1) found`);
  return async (sql: Sql, addresses: readonly EntryAddress[]): Promise<(Buffer | undefined)[]> => {
    const rows = await sql.query<{ place: number; value: Buffer }>(
      text,
      columns(
        addresses,
        (address) => address.actor,
        (address) => address.entry,
      ),
    );
    const values = new Array<Buffer | undefined>(addresses.length).fill(undefined);
    for (const { place, value } of rows) values[place - 1] = value;
    return values;
  };
}

/** The stored values in the order asked for. */
export const loadEntries = entryLoader();

export interface EntryKey {
  actorKey: string;
  /** Left out for an actor's state. */
  key?: string;
}

export const addressOf = (source: Source, { actorKey, key = '' }: EntryKey): EntryAddress => ({
  actor: actorName(source.actorType, actorKey),
  entry: entryName(source.collection, key),
});

/** From one snapshot. An actor that is being deleted has lost its state, so its entries are already absent. */
export const loadLiveEntries = entryLoader(
  `and (found.entry = '${STATE}' or (select true from hubbub.entries where actor = found.actor and entry = '${STATE}'))`,
);

export async function readSource<Value>(
  sql: Sql,
  source: Source<Value>,
  keys: readonly EntryKey[],
): Promise<(Value | undefined)[]> {
  const stored = await loadLiveEntries(
    sql,
    keys.map((key) => addressOf(source, key)),
  );
  return stored.map((value) => value && source.read(value));
}

export interface EntryWrite extends EntryAddress {
  value: Buffer | null;
}

export function entryWrites({ inserts, updates, deletes }: Record<'inserts' | 'updates' | 'deletes', EntryWrite[]>) {
  const address: Shape<EntryWrite> = { actor: ['text', (row) => row.actor], entry: ['text', (row) => row.entry] };
  const whole: Shape<EntryWrite> = { ...address, value: ['bytea', (row) => row.value] };
  return [
    ...bulkInsert('hubbub.entries', inserts, whole),
    // An upsert always goes through the index. An update with a join would be up to the planner.
    ...bulkInsert('hubbub.entries', updates, whole, 'on conflict (actor, entry) do update set value = excluded.value'),
    ...bulkDelete('hubbub.entries', deletes, address),
  ];
}
