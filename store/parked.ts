// hubbub.parked: messages that wait for a hold to end, a deletion to finish or newer code.

import { bulkInsert, whereAny } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { detach, encode } from '../protocol/codec.ts';
import type { Delivery, Item } from './delivery.ts';

export interface ParkedWrites {
  parked: readonly { item: Item; actor: string; isUrgent: boolean }[];
  unparked: readonly number[];
}

export function parkedWrites(plan: ParkedWrites): Statement[] {
  return [
    ...whereAny('delete from hubbub.parked where sequence = any($1::bigint[])', plan.unparked),
    ...bulkInsert('hubbub.parked', plan.parked, {
      actor: ['text', (parked) => parked.actor],
      urgent: ['boolean', (parked) => parked.isUrgent],
      partition: ['smallint', (parked) => parked.item.partition],
      delivery: ['bytea', (parked) => encode(parked.item.delivery)],
    }),
  ];
}

/** Each actor's next messages, in the order in which they run. */
export function loadParked(sql: Sql, actors: readonly string[], count: number) {
  return sql.query<{ actor: string; sequence: number; delivery: Buffer }>(
    `select page.* from unnest($1::text[]) as wanted(actor), lateral (
       select actor, sequence, delivery from hubbub.parked where actor = wanted.actor
       order by urgent desc, sequence limit $2) page`,
    [actors, count],
  );
}

/** One that a commit has locked is left as it is. */
export async function replaceParked(tx: Sql, sequences: readonly unknown[], deliveries: readonly Delivery[]) {
  await tx.query(
    `update hubbub.parked set delivery = given.delivery from unnest($1::bigint[], $2::bytea[]) as given(id, delivery)
     where sequence = given.id
       and sequence in (select sequence from hubbub.parked where sequence = any($1::bigint[]) for update skip locked)`,
    [sequences, deliveries.map((delivery) => detach(encode(delivery)))],
  );
}
