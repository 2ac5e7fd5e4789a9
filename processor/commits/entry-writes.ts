// Turns what a batch's actors changed into rows of entries and of the outbox.

import { getOrCreate } from '../../platform/maps.ts';
import { encode } from '../../protocol/codec.ts';
import type { ChangesBody, ChangesRow, StoredChange } from '../../store/changes.ts';
import type { EntryWrite } from '../../store/entries.ts';
import { CONTROL, STATE, sourceName, splitName } from '../../store/entries.ts';
import type { Advance } from '../../store/partitions.ts';
import type { ActorRun } from '../turns/run-turns.ts';
import { isNote } from '../turns/turn.ts';
import type { BatchTraces } from './batch-traces.ts';
import type { EntryCache } from './entry-cache.ts';

export interface EntryWrites {
  inserts: EntryWrite[];
  updates: EntryWrite[];
  deletes: EntryWrite[];
  changes: ChangesRow[];
}

interface PartitionChanges {
  oldestAcceptedAt: number;
  bySource: Map<string, StoredChange[]>;
}

function packChanges(
  { partition, commitNumber }: Advance,
  { oldestAcceptedAt, bySource }: PartitionChanges,
  traces: BatchTraces,
): ChangesRow {
  const body: ChangesBody = {};
  let changeCount = 0;
  for (const [source, changes] of bySource) {
    body[source] = { changes: encode(changes), traceparents: traces.parentsOf(partition, source) };
    changeCount += changes.length;
  }
  return {
    partition,
    commitNumber: commitNumber + 1,
    oldestAcceptedAt,
    changeCount,
    sources: [...bySource.keys()],
    body: encode(body),
  };
}

/** An entry that many turns changed is written once. */
export function collectEntryWrites(
  runs: readonly ActorRun[],
  traces: BatchTraces,
  advances: ReadonlyMap<number, Advance>,
): EntryWrites {
  const writes: EntryWrites = { inserts: [], updates: [], deletes: [], changes: [] };
  const byPartition = new Map<number, PartitionChanges>();
  for (const { entries, partition, items } of runs) {
    for (const [entry, after] of entries.accepted) {
      const before = entries.stored.get(entry) ?? null;
      if (isNote(entry) || (before && after ? before.equals(after) : before === after)) continue;
      const list = after ? (before ? writes.updates : writes.inserts) : writes.deletes;
      list.push({ actor: entries.actor, entry, value: after });
      if (entry === CONTROL) continue;

      const { actor: actorType, key: actorKey, acceptedAt } = (items[0] as ActorRun['items'][0]).delivery;
      const [collection, key] = splitName(entry);
      const changed = getOrCreate(byPartition, partition, () => ({
        oldestAcceptedAt: acceptedAt,
        bySource: new Map(),
      }));
      changed.oldestAcceptedAt = Math.min(changed.oldestAcceptedAt, acceptedAt);
      getOrCreate(changed.bySource, sourceName({ actorType, collection }), () => []).push([
        actorKey,
        key,
        before,
        after,
      ]);
    }
  }
  for (const [partition, changed] of byPartition)
    writes.changes.push(packChanges(advances.get(partition) as Advance, changed, traces));
  return writes;
}

/** Call only after the commit. */
export function rememberEntries(runs: readonly ActorRun[], cache: EntryCache): void {
  for (const { entries } of runs) {
    const { actor, accepted, stored, loaded } = entries;
    for (const entry of loaded) if (!accepted.has(entry)) cache.set(actor, entry, stored.get(entry) ?? null);
    for (const [entry, value] of accepted) {
      // Most new entries, such as likes, are never read again. One that is gets cached then.
      const isNew = entry !== STATE && entry !== CONTROL && loaded.has(entry) && !stored.get(entry);
      if (!isNew && !isNote(entry)) cache.set(actor, entry, value);
    }
  }
}
