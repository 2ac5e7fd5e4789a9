import type { Sql } from '../../platform/database/database.ts';
import { prepared } from '../../platform/database/prepared.ts';
import { decode } from '../../protocol/codec.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import type { CommitPlan } from '../commits/commit-plan.ts';

const MESSAGES_PER_BATCH = 4000;
const ROWS_PER_PARTITION = 128;

/**
 * The oldest mail of each partition. One sender's commits are serial, so its rows become visible in the order of
 * their sequence, which is all that the order between two actors needs.
 */
export async function readMail(
  sql: Sql,
  partitions: readonly number[],
  share: number,
  plan: CommitPlan,
): Promise<Item[]> {
  const rows = await sql.query<{ partition: number; sequence: number; deliveries: Buffer }>(
    prepared(`select owned.partition, sequence, deliveries
     from unnest($1::smallint[]) as owned(partition), lateral (
       select *, sum(weight) over (order by sequence) - weight as ahead from (
         select sequence, greatest(message_count, octet_length(deliveries) / 1000) as weight, deliveries from hubbub.mail
         where partition = owned.partition order by sequence limit ${ROWS_PER_PARTITION}) oldest) counted
     where ahead < $2 order by sequence`),
    [partitions, Math.ceil((share * MESSAGES_PER_BATCH) / partitions.length)],
  );
  return rows.flatMap(({ partition, sequence, deliveries }) => {
    plan.consumedMail.push({ partition, sequence });
    return decode<Delivery[]>(deliveries).map((delivery): Item => ({ delivery, partition, from: 'mail' }));
  });
}
