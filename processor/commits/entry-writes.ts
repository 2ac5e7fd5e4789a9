// Turns what a batch's actors changed into rows of entries and of the outbox.

import { getOrCreate } from '../../platform/maps.ts';
import { encode } from '../../protocol/codec.ts';
import type { ChangesBody, ChangesRow, StoredChange } from '../../store/changes.ts';
import type { Item } from '../../store/delivery.ts';
import type { EntryWrite } from '../../store/entries.ts';
import { CONTROL, packEntry, STATE, splitName } from '../../store/entries.ts';
import type { FollowedSources } from '../../store/followed-sources.ts';
import type { Advance } from '../../store/partitions.ts';
import type { Draft } from '../turns/draft.ts';
import type { BatchTraces } from './batch-traces.ts';
import type { Cell, EntryCache } from './entry-cache.ts';

export interface PartitionChanges {
  oldestAcceptedAt: number;
  bySource: Map<string, StoredChange[]>;
}

export function packChanges(
  { partition, commitNumber }: Advance,
  changed: PartitionChanges,
  traces: BatchTraces,
): ChangesRow {
  const { oldestAcceptedAt, bySource } = changed;
  const body: ChangesBody = {};
  let changeCount = 0;
  for (const [source, changes] of bySource) {
    body[source] = { changes: encode(changes), traceparents: traces.parentsOf(partition, source) };
    changeCount += changes.length;
  }
  const sources = [...bySource.keys()];
  return { partition, commitNumber: commitNumber + 1, oldestAcceptedAt, changeCount, sources, body: encode(body) };
}

const pack = (cell: Cell | null) => cell && packEntry(cell.version, cell.value);

/** An entry that many turns changed is encoded and written once. Only what a projection follows goes into the outbox. */
export function collectEntryWrites(drafts: readonly Draft[], followed: FollowedSources) {
  const [inserts, updates, deletes]: [EntryWrite[], EntryWrite[], EntryWrite[]] = [[], [], []];
  const changes = new Map<number, PartitionChanges>();
  for (const { actor, slots, items } of drafts) {
    const { partition, delivery } = items[0] as Item;
    for (const { entry, stored, current } of slots.values()) {
      if (current === stored) continue;
      const before = pack(stored);
      const after = pack(current);
      if (before && after && before.equals(after)) continue;
      (after ? (before ? updates : inserts) : deletes).push({ actor, entry, value: after });

      const [collection, key] = splitName(entry);
      const source = followed(delivery.actor, collection);
      if (!source) continue;
      const changed = getOrCreate(changes, partition, () => ({ oldestAcceptedAt: Infinity, bySource: new Map() }));
      changed.oldestAcceptedAt = Math.min(changed.oldestAcceptedAt, delivery.acceptedAt);
      getOrCreate(changed.bySource, source, () => []).push([delivery.key, key, before, after]);
    }
  }
  return { inserts, updates, deletes, changes };
}

/** Call only after the commit. */
export function rememberEntries(drafts: readonly Draft[], cache: EntryCache): void {
  for (const { actor, slots } of drafts) {
    for (const { entry, stored, current, isCached } of slots.values()) {
      // Most new entries, such as likes, are never read again. One that is gets cached then.
      const isNew = !isCached && !stored && current && entry !== STATE && entry !== CONTROL;
      if (isCached ? current !== stored : !isNew) cache.set(actor, entry, current);
    }
  }
}
