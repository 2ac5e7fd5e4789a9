// hubbub.mail: messages between actors, inserted by the sender's commit and deleted by the receiver's.

import { bulkInsert } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { encode } from '../protocol/codec.ts';
import type { Delivery } from './delivery.ts';

/** A receiver takes a row whole, so this is also its smallest batch. */
const MESSAGES_PER_ROW = 32;

export function mailStatements(mail: ReadonlyMap<number, Delivery[]>): Statement[] {
  const rows: [number, Delivery[]][] = [];
  for (const [partition, deliveries] of mail) {
    for (let at = 0; at < deliveries.length; at += MESSAGES_PER_ROW)
      rows.push([partition, deliveries.slice(at, at + MESSAGES_PER_ROW)]);
  }
  return bulkInsert('hubbub.mail', rows, {
    partition: ['smallint', ([partition]) => partition],
    message_count: ['integer', ([, deliveries]) => deliveries.length],
    deliveries: ['bytea', ([, deliveries]) => encode(deliveries)],
  });
}

/** By partition. */
export async function countMail(sql: Sql): Promise<Map<number, number>> {
  const rows = await sql.query<{ partition: number; count: number }>(
    'select partition, sum(message_count) as count from hubbub.mail group by partition',
  );
  return new Map(rows.map(({ partition, count }) => [partition, count]));
}
