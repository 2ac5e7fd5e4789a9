import type { NodeServices } from '../../api/node-services.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Sql } from '../../platform/database/database.ts';
import { problem } from '../../protocol/errors.ts';
import { textProblem } from '../../protocol/plain-data.ts';
import { addressOf, type EntryAddress, loadLiveEntries, NeedsNewerCode } from '../../store/entries.ts';

const LIMITS = { maxWeight: 1000, maxWaiting: 100, concurrency: 2, longestGatherMs: 10, enoughCount: 48 };

export function entryReader(sql: Sql): NodeServices['read'] {
  const batcher = new Batcher(LIMITS, (addresses: EntryAddress[]) => loadLiveEntries(sql, addresses));
  return async (source, actorKey, key) => {
    if ([actorKey, key ?? ''].some(textProblem)) return undefined;
    const stored = await batcher.add(addressOf(source, { actorKey, key }));
    // Decoded apart, so that one value which this code cannot read fails only its own request.
    try {
      return stored && source.read(stored);
    } catch (error) {
      if (error instanceof NeedsNewerCode)
        throw problem('unavailable', 'This node runs older code than wrote that value.');
      throw error;
    }
  };
}
