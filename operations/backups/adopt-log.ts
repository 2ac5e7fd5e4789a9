// The way out when the stored offsets no longer fit the log: where each partition can go on without a repeat.

import { HOUR_MS } from '../../platform/clock.ts';
import type { Database, Sql } from '../../platform/database/database.ts';
import type { KafkaLog } from '../../platform/log/kafka/kafka-log.ts';
import type { Log } from '../../platform/log/log.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { loadInstallation, moveToLog } from '../../store/installation.ts';
import { findUnappliedOffsets } from '../../store/log/table-rows.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { loadLogPositions } from '../../store/partitions.ts';

/** Whatever was accepted this long before a partition's newest event, or later, still has its outcome. */
const RECOGNISED_FOR_MS = 24 * HOUR_MS;

export interface Move {
  partition: number;
  from: number;
  to: number;
}

async function kafkaOffsets(sql: Sql, log: KafkaLog, isSameLog: boolean): Promise<number[]> {
  const [starts, ends] = [await log.offsetsSince(0), await log.ends()];
  const offsets: number[] = [];
  for (const { partition, nextOffset, lastRecordAt, reachedAt } of await loadLogPositions(sql)) {
    const isInRange = nextOffset >= (starts[partition] ?? 0) && nextOffset <= (ends[partition] ?? 0);
    const fits =
      isSameLog && isInRange && !(lastRecordAt && (await log.isRefilled(partition, nextOffset, lastRecordAt)));
    const since = Math.max(0, (lastRecordAt ?? reachedAt) - RECOGNISED_FOR_MS);
    offsets.push(fits ? nextOffset : ((await log.offsetsSince(since))[partition] ?? 0));
  }
  return offsets;
}

/** Changes nothing. */
export async function planAdoption(sql: Sql, log: Log): Promise<{ isSameLog: boolean; moves: Move[] }> {
  const { logIdentity } = await loadInstallation(sql);
  const isSameLog = logIdentity === log.identity;
  if (!isSameLog && [logIdentity, log.identity].includes('table')) {
    throw new StartupError(
      `This database belongs to the log "${logIdentity}", and the environment names "${log.identity}".`,
      'To move between a single node and a cluster, use `hubbub export` and `hubbub restore`.',
    );
  }
  const offsets = await (log.identity === 'table'
    ? findUnappliedOffsets(sql, await log.ends())
    : kafkaOffsets(sql, log as KafkaLog, isSameLog));
  const all = (await loadLogPositions(sql)).map(({ partition, nextOffset }) => ({
    partition,
    from: nextOffset,
    to: offsets[partition] as number,
  }));
  return { isSameLog, moves: all.filter(({ from, to }) => from !== to) };
}

export async function adopt(db: Database, log: Log, moves: readonly Move[]): Promise<void> {
  await migrate(db, [engineMigrations]);
  await moveToLog(db, log.identity, moves);
}
