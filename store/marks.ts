// A mark goes through every partition of the log. Once it has an outcome in each, so has all that was accepted before it.
import type { Sql } from '../platform/database/database.ts';
import type { Log } from '../platform/log/log.ts';
import { detach, encode } from '../protocol/codec.ts';
import { ENVELOPE_VERSION } from '../protocol/envelope.ts';
import { partitionOf } from '../protocol/partitioner.ts';

export const MARK_ACTOR = 'hubbub-barrier';

export interface Mark {
  id: string;
  acceptedAt: number;
}

export async function appendMark(log: Log, mark: Mark): Promise<void> {
  const keys = new Map<number, string>();
  for (let key = 0; keys.size < log.partitionCount; key++)
    keys.set(partitionOf(`${key}`, log.partitionCount), `${key}`);
  const envelope = { v: ENVELOPE_VERSION, ...mark, actor: MARK_ACTOR, message: 'pass', payload: {} };
  await log.append(
    [...keys].map(([partition, key]) => ({ partition, key, value: detach(encode({ ...envelope, key })) })),
  );
}

/** Whether all that was accepted before the mark has been applied, and is in the projection's tables if one is given. */
export async function hasReached(
  sql: Sql,
  mark: Mark,
  projection?: { name: string; version: number },
): Promise<boolean> {
  const behind = await sql.query(
    `select from hubbub.partitions p
       where not exists (select from hubbub.outcomes where partition = p.partition and id = $1::uuid offset 0)
     union all
     select from hubbub.projection_copies c
       where projection = $3 and live and (version <> $4 or abandoned or scanned_to is not null or exists (
         select from hubbub.projection_positions p join hubbub.changes unread using (partition)
         where copy = c.id and unread.commit_number > p.commit_number and oldest_accepted_at <= $2))
     limit 1`,
    [mark.id, mark.acceptedAt, projection?.name, projection?.version],
  );
  return behind.length === 0;
}
