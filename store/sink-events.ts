// hubbub.sink_events: what waits to be sent to each sink, in order.

import { bulkInsert, runAll } from '../platform/database/bulk.ts';
import type { Database, Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { groupBy } from '../platform/maps.ts';
import { decode, encode, packedRun } from '../protocol/codec.ts';
import { partitionOf } from '../protocol/partitioner.ts';
import { deadLetterWrites } from './dead-letters.ts';
import type { Delivery } from './delivery.ts';

const EVENTS_PER_ROW = 16;
const ROWS_PER_STEP = 256;
const BYTES_PER_STEP = 2 * 2 ** 20;

/** The payload of a delivery of the kind `sink`. */
export interface SinkPayload {
  channel: string;
  kind: string;
  json: string;
}

/** Run it after the frames' statement. That locks their channels, so each channel's rows are numbered in its order. */
export function sinkWrites(deliveries: readonly Delivery[], now: number): Statement[] {
  const rows: [string, Delivery[]][] = [];
  for (const [sink, own] of groupBy(deliveries, ({ message }) => message)) {
    for (let at = 0; at < own.length; at += EVENTS_PER_ROW) rows.push([sink, own.slice(at, at + EVENTS_PER_ROW)]);
  }
  return bulkInsert('hubbub.sink_events', rows, {
    sink: ['text', ([sink]) => sink],
    written_at: ['bigint', () => now],
    event_count: ['integer', ([, own]) => own.length],
    deliveries: ['bytea', ([, own]) => encode(own)],
  });
}

export interface SinkRow {
  sequence: number;
  deliveries: Delivery[];
}

const decodeRows = (rows: { sequence: number; deliveries: Buffer }[]): SinkRow[] =>
  rows.map(({ sequence, deliveries }) => ({ sequence, deliveries: decode(deliveries) }));

/** The oldest rows, which hold little more than `eventCount` events. */
export async function loadSinkRows(sql: Sql, sink: string, eventCount = ROWS_PER_STEP * EVENTS_PER_ROW) {
  return decodeRows(
    await sql.query(
      prepared(`select sequence, deliveries from (
         select *, sum(bytes) over oldest_first - bytes as bytes_ahead, sum(event_count) over oldest_first - event_count as ahead
         from (select *, octet_length(deliveries) as bytes from hubbub.sink_events
               where sink = $1 order by sequence limit ${ROWS_PER_STEP}) oldest
         window oldest_first as (order by sequence)) counted
       where bytes_ahead < ${BYTES_PER_STEP} and ahead < $2 order by sequence`),
      [sink, eventCount],
    ),
  );
}

const DELETE = 'delete from hubbub.sink_events where sink = $1 and sequence = any($2::bigint[])';

export async function deleteSinkRows(sql: Sql, sink: string, rows: readonly SinkRow[]): Promise<void> {
  await sql.query(DELETE, [sink, rows.map(({ sequence }) => sequence)]);
}

export interface GivingUp {
  /** For the events that become dead letters. The others of these rows have been sent. */
  reasonFor(delivery: Delivery): string | undefined;
  partitionCount: number;
  now: number;
}

/** Goes by the rows as they are now, since another node or an erasure may have got there first. */
export function giveUpSinkRows(db: Database, sink: string, rows: readonly SinkRow[], how: GivingUp): Promise<void> {
  return db.transaction(async (tx) => {
    const gone = decodeRows(
      await tx.query(`with gone as (${DELETE} returning *) select sequence, deliveries from gone order by sequence`, [
        sink,
        rows.map(({ sequence }) => sequence),
      ]),
    );
    const letters = gone
      .flatMap(({ deliveries }) => deliveries)
      .flatMap((delivery) => {
        const message = how.reasonFor(delivery);
        const partition = partitionOf(delivery.key, how.partitionCount);
        return message ? [{ partition, delivery, failure: { code: 'sink_failed' as const, message } }] : [];
      });
    await runAll(tx, deadLetterWrites(letters, how.now));
  });
}

export interface SinkBacklog {
  sink: string;
  count: number;
  oldestAt: number;
}

export async function countSinkEvents(sql: Sql): Promise<Map<string, SinkBacklog>> {
  const rows = await sql.query<SinkBacklog>(
    'select sink, sum(event_count) as count, min(written_at) as "oldestAt" from hubbub.sink_events group by sink',
  );
  return new Map(rows.map((row) => [row.sink, row]));
}

/** Removes the events that hold one of these strings and are chosen, and leaves the rest in their places. */
export async function removeSinkEvents(
  db: Database,
  marks: readonly string[],
  isChosen: (delivery: Delivery) => boolean,
) {
  let count = 0;
  for (let after: [string, number] | undefined = ['', 0]; after; ) {
    const from = after;
    after = await db.transaction(async (tx): Promise<[string, number] | undefined> => {
      const rows = await tx.query<{ sink: string; sequence: number; deliveries: Buffer }>(
        `select sink, sequence, deliveries from hubbub.sink_events
         where (sink, sequence) > ($2, $3) and exists (select from unnest($1::bytea[]) mark where position(mark in deliveries) > 0)
         order by sink, sequence limit 32 for update`,
        [marks.map((mark) => packedRun(mark)), ...from],
      );
      for (const { sink, sequence, deliveries } of rows) {
        const all = decode<Delivery[]>(deliveries);
        const kept = all.filter((delivery) => !isChosen(delivery));
        if (kept.length === all.length) continue;
        count += all.length - kept.length;
        await tx.query(
          'update hubbub.sink_events set event_count = $3, deliveries = $4 where sink = $1 and sequence = $2',
          [sink, sequence, kept.length, encode(kept)],
        );
      }
      const last = rows.at(-1);
      return last && [last.sink, last.sequence];
    });
  }
  return count;
}
