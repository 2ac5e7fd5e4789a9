// Finds a user in the messages that wait outside actors. SQL narrows by bytes, and the decoded message decides.

import type { Sql } from '../platform/database/database.ts';
import { decode, packedRun } from '../protocol/codec.ts';
import type { Delivery } from './delivery.ts';
import { splitName } from './entries.ts';
import type { Erasure } from './erasures.ts';

const ROWS_PER_STEP = 200;
const ID_COLUMNS = { parked: 'sequence', effects: 'id', dead_letters: 'id' };
export type DeliveryTable = keyof typeof ID_COLUMNS;

export interface Found {
  id: string | number;
  delivery: Delivery;
  /** Only a dead letter has one. */
  code?: string;
}

/** The rows that hold the user's id, or the key of one of their actors, a few at a time. */
export async function* findMentions(
  sql: Sql,
  table: DeliveryTable,
  { userId, actors }: Erasure,
): AsyncGenerator<Found[]> {
  const marks = [packedRun(userId), ...actors.map((actor) => packedRun('key', splitName(actor)[1]))];
  const id = ID_COLUMNS[table];
  for (let after: Found['id'] | undefined = 0; after !== undefined; ) {
    const rows: (Omit<Found, 'delivery'> & { delivery: Buffer })[] = await sql.query(
      `select ${id} as id, delivery${table === 'dead_letters' ? ', code' : ''} from hubbub.${table}
       where ${id} > $2 and exists (select from unnest($1::bytea[]) mark where position(mark in delivery) > 0)
       order by ${id} limit ${ROWS_PER_STEP}`,
      [marks, after],
    );
    yield rows.map((row) => ({ ...row, delivery: decode<Delivery>(row.delivery) }));
    after = rows[ROWS_PER_STEP - 1]?.id;
  }
}

export interface Unsettled {
  /** Mail up to a point, what the user or the erasure caused since, or the deletion of one of the user's actors. */
  isBusy: boolean;
  /** Something that the user caused is parked, or is an actor's call under way. */
  hasWork: boolean;
  /** The dead letter of one of the erasure's own messages. */
  failed: { id: number; error: string } | null;
}

export async function findUnsettled(sql: Sql, { id, userId, actors }: Erasure, lastMail: number): Promise<Unsettled> {
  const [unsettled] = await sql.query<Unsettled>(
    `select exists (select from hubbub.mail
         where sequence <= $3 or position($1::bytea in deliveries) > 0 or position($2::bytea in deliveries) > 0)
       or exists (select from hubbub.parked where position($1::bytea in delivery) > 0)
       or exists (select from hubbub.effects where actor is not null and position($1::bytea in delivery) > 0)
       or exists (select from hubbub.timers where actor = any($4::text[]) and name = '$resume') as "isBusy",
       exists (select from hubbub.parked where position($2::bytea in delivery) > 0)
       or exists (select from hubbub.effects where actor is not null and position($2::bytea in delivery) > 0) as "hasWork",
       (select json_build_object('id', id, 'error', error) from hubbub.dead_letters
        where position($1::bytea in delivery) > 0 order by id limit 1) as failed`,
    [packedRun('causedBy', id), packedRun('causedBy', userId), lastMail, actors],
  );
  return unsettled as Unsettled;
}
