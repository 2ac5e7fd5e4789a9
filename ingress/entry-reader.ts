import type { Source } from '../platform/actor-type.ts';
import { Batcher } from '../platform/batcher.ts';
import type { Sql } from '../platform/database/database.ts';
import { getOrCreate } from '../platform/maps.ts';
import { type EntryKey, NeedsNewerCode, readSource } from '../platform/store/entries.ts';
import { problem } from '../protocol/errors.ts';
import { textProblem } from '../protocol/plain-data.ts';
import type { NodeServices } from './node-services.ts';

const LIMITS = { maxWeight: 1000, maxWaiting: 50, concurrency: 2 };

export function entryReader(sql: Sql): NodeServices['read'] {
  const batchers = new Map<Source, Batcher<EntryKey, Buffer | undefined>>();
  return async (source, actorKey, key) => {
    // Decoded apart, so that one value which this code cannot read fails only its own request.
    const undecoded = { ...source, read: (stored: Uint8Array) => stored as Buffer };
    const batcher = getOrCreate(
      batchers,
      source,
      () => new Batcher(LIMITS, (keys: EntryKey[]) => readSource(sql, undecoded, keys)),
    );
    if ([actorKey, key ?? ''].some(textProblem)) return undefined;
    const stored = await batcher.add({ actorKey, key });
    try {
      return stored && source.read(stored);
    } catch (error) {
      if (error instanceof NeedsNewerCode)
        throw problem('unavailable', 'This node runs older code than wrote that value.');
      throw error;
    }
  };
}
