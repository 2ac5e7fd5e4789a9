// hubbub.mail: messages between actors, inserted by the sender's commit and deleted by the receiver's.

import { bulkDelete, bulkInsert } from '../platform/database/bulk.ts';
import type { Sql } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { groupBy } from '../platform/maps.ts';
import { decode, encode } from '../protocol/codec.ts';
import { partitionOf } from '../protocol/partitioner.ts';
import type { Delivery, Item } from './delivery.ts';

/** A receiver takes a row whole, so this is also its smallest batch. */
const MESSAGES_PER_ROW = 32;
const ROWS_PER_PARTITION = 128;

function oldestRecordAt(deliveries: readonly Delivery[]): number | null {
  const times = deliveries.filter(({ kind }) => kind === 'record').map(({ acceptedAt }) => acceptedAt);
  return times.length > 0 ? Math.min(...times) : null;
}

/** Also names the partitions that get some. */
export function posting(deliveries: readonly Delivery[], partitionCount: number) {
  const mail = groupBy(deliveries, ({ key }) => partitionOf(key, partitionCount));
  const rows: [number, Delivery[]][] = [];
  for (const [partition, own] of mail) {
    for (let at = 0; at < own.length; at += MESSAGES_PER_ROW)
      rows.push([partition, own.slice(at, at + MESSAGES_PER_ROW)]);
  }
  const statements = bulkInsert('hubbub.mail', rows, {
    partition: ['smallint', ([partition]) => partition],
    message_count: ['integer', ([, deliveries]) => deliveries.length],
    oldest_record_at: ['bigint', ([, deliveries]) => oldestRecordAt(deliveries)],
    deliveries: ['bytea', ([, deliveries]) => encode(deliveries)],
  });
  return { statements, partitions: [...mail.keys()] };
}

/** By partition. */
export async function countMail(sql: Sql): Promise<Map<number, number>> {
  const rows = await sql.query<{ partition: number; count: number }>(
    'select partition, sum(message_count) as count from hubbub.mail group by partition',
  );
  return new Map(rows.map(({ partition, count }) => [partition, count]));
}

/**
 * The oldest mail of each partition. One sender's commits are serial, so its rows become visible in the order of
 * their sequence, which is all that the order between two actors needs.
 */
export async function takeMail(sql: Sql, partitions: readonly number[], messageCount: number) {
  const rows = await sql.query<{ partition: number; sequence: number; deliveries: Buffer }>(
    prepared(`select owned.partition, sequence, deliveries
     from unnest($1::smallint[]) as owned(partition), lateral (
       select *, sum(weight) over (order by sequence) - weight as ahead from (
         select sequence, greatest(message_count, octet_length(deliveries) / 1000) as weight, deliveries from hubbub.mail
         where partition = owned.partition order by sequence limit ${ROWS_PER_PARTITION}) oldest) counted
     where ahead < $2 order by sequence`),
    [partitions, Math.ceil(messageCount / partitions.length)],
  );
  return {
    items: rows.flatMap(({ partition, deliveries }) =>
      decode<Delivery[]>(deliveries).map((delivery): Item => ({ delivery, partition, from: 'mail' })),
    ),
    removal: bulkDelete('hubbub.mail', rows, {
      partition: ['smallint', (row) => row.partition],
      sequence: ['bigint', (row) => row.sequence],
    }),
  };
}

export async function findLastMail(sql: Sql): Promise<number> {
  return (await sql.query<{ last: number | null }>('select max(sequence) as last from hubbub.mail'))[0]?.last ?? 0;
}
