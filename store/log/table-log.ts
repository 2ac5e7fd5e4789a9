import type { Sql } from '../../platform/database/database.ts';
import { withDeadline } from '../../platform/deadline.ts';
import type { Log, NewRecord } from '../../platform/log/log.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { deleteRowsBefore, insertRows, packRow, readRowsFrom, selectEnds } from './table-rows.ts';
import { TableSubscription } from './table-subscription.ts';

const answerLimitMs = 5000;
const recheckIntervalMs = 1000;
const uniqueViolation = '23505';

/** The log of a single node, in the table hubbub.log. Only one process may use it at a time. */
export async function openTableLog(db: Sql, partitionCount: number, logger: Logger): Promise<Log> {
  /** Never ahead of the table. When it is behind, an insert meets a taken key and nothing is overwritten. */
  const ends = await selectEnds(db, partitionCount);
  // No backlog is known until the consumer has said where it stands.
  const appliedOffsets = [...ends];
  let subscription: TableSubscription | undefined;
  let outage: unknown;
  let rechecking = false;
  let closed = false;

  function advance(partition: number, end: number): void {
    ends[partition] = Math.max(ends[partition] ?? 0, end);
  }

  async function reloadEnds(): Promise<void> {
    for (const [partition, end] of (await selectEnds(db, partitionCount)).entries()) advance(partition, end);
    subscription?.catchUp();
  }

  function noteReachable(): void {
    if (outage) logger.info('The table log is reachable again');
    outage = undefined;
  }

  /** An insert whose answer was lost, or whose process was killed, can commit at any later moment. */
  async function recheck(): Promise<void> {
    if (rechecking) return;
    rechecking = true;
    try {
      await withDeadline(reloadEnds(), answerLimitMs);
      noteReachable();
    } catch (error) {
      if (!outage && !closed) logger.warn({ err: error }, 'The table log cannot be reached');
      outage = error;
    }
    rechecking = false;
  }
  const rechecks = setInterval(() => void recheck(), recheckIntervalMs).unref();

  async function store(records: readonly NewRecord[]): Promise<void> {
    const giveUpAt = performance.now() + answerLimitMs;
    const values: Buffer[][] = ends.map(() => []);
    for (const { partition, value } of records) {
      const ofPartition = values[partition];
      if (!ofPartition) throw new RangeError(`The log has no partition ${partition}.`);
      ofPartition.push(value);
    }
    for (;;) {
      // In partition order, so that this insert cannot deadlock with an earlier one that is still running.
      const rows = values.flatMap((own, partition) =>
        own.length ? packRow(partition, ends[partition] ?? 0, own) : [],
      );
      try {
        await insertRows(db, rows);
      } catch (error) {
        if ((error as { code?: string }).code !== uniqueViolation) throw error;
        await reloadEnds();
        if (performance.now() > giveUpAt) throw error;
        continue;
      }
      noteReachable();
      for (const row of rows) advance(row.partition, row.firstOffset + row.recordCount);
      for (const row of rows) subscription?.offer(row);
      return;
    }
  }

  return {
    identity: 'table',
    partitionCount,
    async append(records) {
      if (closed) throw new Error('The log is closed.');
      if (records.length > 0) await withDeadline(store(records), answerLimitMs);
    },
    consume(consumer) {
      void subscription?.stop();
      subscription = new TableSubscription({ db, logger, ends, appliedOffsets, reloadEnds }, consumer);
      return subscription;
    },
    ends: async () => [...ends],
    hasRecordsFrom: async (partition, offset) => offset < (ends[partition] ?? 0),
    readFrom: readRowsFrom,
    async backlog() {
      if (outage) throw outage;
      return ends.map((end, partition) => Math.max(0, end - (appliedOffsets[partition] ?? 0)));
    },
    trim: (offsets) => deleteRowsBefore(db, offsets),
    async close() {
      closed = true;
      clearInterval(rechecks);
      await subscription?.stop();
    },
  };
}
