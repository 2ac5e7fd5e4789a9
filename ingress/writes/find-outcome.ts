// An event without a stored outcome either waits in the log, or was applied so long ago that its outcome has expired.

import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from '../../platform/batcher.ts';
import type { Sql } from '../../platform/database/database.ts';
import { withDeadline } from '../../platform/deadline.ts';
import type { Log } from '../../platform/log/log.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import { problem } from '../../protocol/errors.ts';
import type { EventAddress } from '../../protocol/ids.ts';
import { loadOutcomes } from '../../store/outcomes.ts';
import { loadPositions } from '../../store/partitions.ts';

const PATIENCE_MS = 250;
const PAUSE_MS = 50;
const LIMITS = { maxWeight: 1000, maxWaiting: 20, concurrency: 2 };

export type FindOutcome = (address: EventAddress) => Promise<Outcome>;

/** Whether all that the log holds now has been applied, or soon is. */
async function catchesUp(sql: Sql, log: Log): Promise<boolean> {
  const ends = await withDeadline(log.ends(), PATIENCE_MS);
  for (let waitedMs = 0; ; waitedMs += PAUSE_MS) {
    const positions = await loadPositions(sql);
    const behind = positions.filter(({ partition, nextOffset }) => nextOffset < (ends[partition] ?? 0));
    if (behind.length === 0) return true;
    if (waitedMs >= PATIENCE_MS) {
      for (const { partition, nextOffset } of behind) {
        if (await withDeadline(log.hasRecordsFrom(partition, nextOffset), PATIENCE_MS)) return false;
      }
      return true;
    }
    await sleep(PAUSE_MS);
  }
}

export function outcomeFinder(sql: Sql, log: Log): FindOutcome {
  const lookups = new Batcher(LIMITS, (addresses: EventAddress[]) => loadOutcomes(sql, addresses));
  const drains = new Batcher({ maxWeight: 20_000, maxWaiting: 1 }, async (askers: undefined[]) => {
    const isDrained = await catchesUp(sql, log);
    return askers.map(() => isDrained);
  });

  /** An event's id names the partition that it had when it was accepted, and a restore can change their number. */
  async function findAnywhere({ envelopeId }: EventAddress): Promise<Outcome | undefined> {
    const addresses = Array.from({ length: log.partitionCount }, (_, partition) => ({ envelopeId, partition }));
    return (await loadOutcomes(sql, addresses)).find(Boolean);
  }

  return async (address) => {
    const stored = await lookups.add(address);
    if (stored) return stored;
    if (!(await drains.add(undefined).catch(() => false))) return { status: 'pending' };
    const late = (await lookups.add(address)) ?? (await findAnywhere(address));
    if (late) return late;
    throw problem('outcome_expired', 'This event no longer waits, and its outcome is no longer kept.');
  };
}
