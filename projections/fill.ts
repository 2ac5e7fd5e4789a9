// Fills a copy from the current state, a chunk at a time, with no long snapshot.
import { runAll } from '../platform/database/bulk.ts';
import type { Sql } from '../platform/database/database.ts';
import type { StoredChange } from '../store/changes.ts';
import { ensureChannels } from '../store/channel-versions.ts';
import type { Copy } from '../store/copies.ts';
import { noteScanned, sourcesOf } from '../store/copies.ts';
import { useCopy } from '../store/copy-tables.ts';
import { actorName, entryName, sourceName, splitName } from '../store/entries.ts';
import type { EntryPosition } from '../store/entry-scans.ts';
import { compareText, scanEntries } from '../store/entry-scans.ts';
import type { Projecting } from './follow.ts';
import { readOutbox } from './outbox.ts';

const ENTRIES_PER_CHUNK = 4000;

const isAtOrBefore = (a: EntryPosition, b: EntryPosition) => (compareText(a[0], b[0]) || compareText(a[1], b[1])) <= 0;

/**
 * One step of a fill. The entries already scanned follow the outbox up to one snapshot, and the next chunk comes from
 * that same snapshot, so each entry is counted exactly once. Returns true when the copy is whole and level with
 * that snapshot, or with `upTo`. The caller holds the lock on the projection's copies.
 */
export async function fill(tx: Sql, projecting: Projecting, copy: Copy, upTo?: number[]): Promise<boolean> {
  const { projection, marker } = projecting;
  const { scannedTo } = copy;
  const chunk =
    scannedTo && (await scanEntries(tx, Object.values(projection.sources), scannedTo, { limit: ENTRIES_PER_CHUNK }));
  const wasScanned = (source: string, [actorKey, key]: StoredChange) => {
    const [type, collection] = splitName(source);
    return !scannedTo || isAtOrBefore([actorName(type, actorKey), entryName(collection, key)], scannedTo);
  };
  const page = await readOutbox(tx, {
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
    await noteScanned(tx, copy.id, chunk);
  }

  const output = page.changes.applyTo(projection, marker, copy.id);
  await useCopy(tx, copy.live ? undefined : copy.id);
  await runAll(tx, [...output.statements(), ...page.advance]);
  // Nothing is pushed, but each channel needs a row, so that the end of the fill can raise its version.
  if (copy.purpose === 'rebuild') await ensureChannels(tx, output.frames.channels);
  return !page.hasMore && !chunk?.scannedTo;
}
