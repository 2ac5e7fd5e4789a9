import { HOUR_MS } from '../../platform/clock.ts';
import type { Database } from '../../platform/database/database.ts';
import type { EngineConfig } from '../../platform/settings/engine-config.ts';
import { countSinkEvents, giveUpSinkRows, loadSinkRows } from '../../store/sink-events.ts';

/** By then, a rolling deploy that could have brought a sink is over. */
const ORPHANED_AFTER_MS = HOUR_MS;

/** Makes dead letters of some of what waits past a sink's bound, or for a sink that is gone. Gives whether it did. */
export async function boundSinks(db: Database, config: EngineConfig, now: number): Promise<boolean> {
  const limit = config.backlogLimit * config.partitions;
  let hasGivenUp = false;
  for (const { sink, count, oldestAt } of (await countSinkEvents(db)).values()) {
    const isOrphaned = !config.sinks.some(({ name }) => name === sink) && oldestAt < now - ORPHANED_AFTER_MS;
    if (!isOrphaned && count <= limit) continue;
    const reason = isOrphaned ? 'The config no longer has this sink.' : `Over ${limit} events wait for this sink.`;
    const rows = await loadSinkRows(db, sink, isOrphaned ? undefined : count - limit);
    await giveUpSinkRows(db, sink, rows, { reasonFor: () => reason, partitionCount: config.partitions, now });
    hasGivenUp = true;
  }
  return hasGivenUp;
}
