// Fills a copy from the current state, a chunk at a time, with no long snapshot.
import type { Sql } from '../platform/database/database.ts';
import type { StoredChange } from '../store/changes.ts';
import { type Copy, useCopy } from '../store/copies.ts';
import { actorName, actorRange, entryName, sourceName, splitName } from '../store/entries.ts';
import { claimChanges } from '../store/outbox.ts';
import { sourcesOf } from './change-set.ts';
import { type Projecting, runAll } from './follow.ts';

const ENTRIES_PER_CHUNK = 4000;
const BYTES_PER_CHUNK = 8 * 2 ** 20;

type Place = [actor: string, entry: string];

interface Chunk {
  /** Each partition's commit number in the snapshot that the entries come from. */
  heads: number[];
  entries: { actor: string; entry: string; value: Buffer }[];
  scannedCount: number;
  /** Null after the last chunk. */
  scannedTo: Place | null;
}

// Postgres orders these columns by their UTF-8 bytes, which is not the order of JavaScript's strings.
const compareText = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const isAtOrBefore = (a: Place, b: Place) => (compareText(a[0], b[0]) || compareText(a[1], b[1])) <= 0;

const HEADS = 'array(select commit_number::float8 from hubbub.partitions order by partition)';

export async function loadHeads(sql: Sql): Promise<number[]> {
  return (await sql.query<{ heads: number[] }>(`select ${HEADS} as heads`))[0]?.heads ?? [];
}

async function loadChunk(tx: Sql, { projection }: Projecting, after: Place): Promise<Chunk> {
  const sources = Object.values(projection.sources);
  const ranges = sources.map(({ actorType }) => actorRange(actorType)).sort((a, b) => compareText(a[0], b[0]));
  const range = ranges.find(([, high]) => compareText(after[0], high) < 0);
  if (!range) return { heads: await loadHeads(tx), entries: [], scannedCount: 0, scannedTo: null };
  const [low, high] = range;
  const from: Place = compareText(after[0], low) < 0 ? [low, ''] : after;
  const collections = sources
    .filter(({ actorType }) => actorRange(actorType)[0] === low)
    .map(({ collection }) => collection);

  const rows = await tx.query<{
    heads: number[] | null;
    actor: string;
    entry: string;
    value: Buffer | null;
    place: number;
  }>(
    `with scanned as materialized (
       select * from (
         select *, row_number() over in_order as place, coalesce(sum(octet_length(value)) over in_order, 0) as bytes from (
           select actor, entry, case when split_part(entry, '/', 1) = any($4::text[]) then value end as value
           from hubbub.entries where (actor, entry) > ($1, $2) and actor < $3
           order by actor, entry limit ${ENTRIES_PER_CHUNK}) next
         window in_order as (order by actor, entry)) numbered
       where bytes <= ${BYTES_PER_CHUNK} or place = 1)
     select ${HEADS} as heads, '' as actor, '' as entry, null::bytea as value, 0 as place
     union all
     select null, actor, entry, value, place from scanned where value is not null or place = (select max(place) from scanned)
     order by place`,
    [...from, high, collections],
  );
  const last = rows.at(-1);
  return {
    heads: rows[0]?.heads ?? [],
    entries: rows.filter((row) => row.value) as Chunk['entries'],
    scannedCount: last?.place ?? 0,
    scannedTo: last?.place ? [last.actor, last.entry] : [high, ''],
  };
}

/**
 * One step of a fill. The entries already scanned follow the outbox up to one snapshot, and the next chunk comes from
 * that same snapshot, so each entry is counted exactly once. Returns true when the copy is whole and level with
 * that snapshot, or with `upTo`. The caller holds the lock on the projection's copies.
 */
export async function fill(tx: Sql, projecting: Projecting, copy: Copy, upTo?: number[]): Promise<boolean> {
  const { projection, marker } = projecting;
  const { scannedTo } = copy;
  const chunk = scannedTo && (await loadChunk(tx, projecting, scannedTo));
  const wasScanned = (source: string, [actorKey, key]: StoredChange) => {
    const [type, collection] = splitName(source);
    return !scannedTo || isAtOrBefore([actorName(type, actorKey), entryName(collection, key)], scannedTo);
  };
  const page = await claimChanges(tx, {
    copy: copy.id,
    sources: sourcesOf(projection),
    upTo: chunk?.heads ?? upTo,
    keep: wasScanned,
  });

  if (chunk && !page.hasMore) {
    for (const { actor, entry, value } of chunk.entries) {
      const [actorType, actorKey] = splitName(actor);
      const [collection, key] = splitName(entry);
      page.changes.add(sourceName({ actorType, collection }), [actorKey, key, null, value]);
    }
    await tx.query(
      'update hubbub.projection_copies set scanned_to = $2::text[], scanned_count = scanned_count + $3 where id = $1',
      [copy.id, chunk.scannedTo, chunk.scannedCount],
    );
  }

  const output = page.changes.applyTo(projection, marker, copy.id);
  await useCopy(tx, copy.live ? undefined : copy.id);
  await runAll(tx, [...output.statements(), ...page.advance]);
  // Nothing is pushed, but each channel needs a row, so that the end of the fill can raise its version.
  if (copy.purpose === 'rebuild' && output.frames.channels.length > 0) {
    await tx.query(
      'insert into hubbub.channels select name, 0 from unnest($1::text[]) name order by name collate "C" on conflict do nothing',
      [output.frames.channels],
    );
  }
  return !page.hasMore && !chunk?.scannedTo;
}
