// The messages that an erasure finds outside actors: in the mail, parked, as calls under way, or as dead letters.

import type { App } from '../../api/app.ts';
import { isHandledFailure } from '../../api/app.ts';
import type { Database, Sql } from '../../platform/database/database.ts';
import { groupBy } from '../../platform/maps.ts';
import { ERASED } from '../../processor/turns/erasure-messages.ts';
import { decode, detach, encode } from '../../protocol/codec.ts';
import { childEnvelopeId } from '../../protocol/ids.ts';
import type { Delivery, ResultPayload } from '../../store/delivery.ts';
import { effectName } from '../../store/delivery.ts';
import { actorName, splitName } from '../../store/entries.ts';
import { mailStatements } from '../../store/mail.ts';

const ROWS_PER_STEP = 200;

export interface Erasure {
  /** Also the `causedBy` of the erasure's own messages. */
  id: string;
  userId: string;
  /** The user's own actors. */
  actors: string[];
}

/** The bytes of these strings in a row, as msgpack has them. SQL narrows by them, and the decoded value decides. */
export const packedRun = (...texts: string[]): Buffer => Buffer.concat(texts.map((text) => detach(encode(text))));

function concerns({ id, userId, actors }: Erasure, delivery: Delivery): boolean {
  if (delivery.causedBy === id || delivery.message === ERASED) return false;
  return (
    (delivery.caller?.id ?? delivery.causedBy) === userId || actors.includes(actorName(delivery.actor, delivery.key))
  );
}

/**
 * A send, or another actor's effect, is work that an actor counts on, such as half of a payment. It runs to its end, and
 * the erasure waits. An event's sender is told, and a webhook is only a copy of what was published.
 */
function isOthersWork({ actors }: Erasure, { kind, actor, key }: Delivery): boolean {
  if (kind === 'event' || kind === 'webhook') return false;
  return kind === 'send' || !actors.includes(actorName(actor, key));
}

/** Keeps only what the processor needs to end it. A result still names the hold that it ends. */
function blank({ v, kind, id, actor, key, acceptedAt, payload }: Delivery): Delivery {
  const kept = kind === 'result' ? { effectId: (payload as ResultPayload).effectId } : null;
  return { v, kind, id, actor, key, acceptedAt, message: ERASED, payload: kept };
}

interface Found {
  id: string | number;
  partition: number;
  delivery: Delivery;
  code?: string;
}

/** Gives how many rows it removed, and one of those that it had to leave. */
async function sweep(
  db: Database,
  erasure: Erasure,
  [table, idColumn]: [string, string],
  remove: (tx: Sql, found: Found[]) => Promise<unknown>,
  mustStay = (row: Found) => isOthersWork(erasure, row.delivery),
): Promise<{ count: number; left?: Found }> {
  const marks = [packedRun(erasure.userId), ...erasure.actors.map((actor) => packedRun('key', splitName(actor)[1]))];
  let count = 0;
  let left: Found | undefined;
  for (let after: string | number = 0; ; ) {
    const rows: (Omit<Found, 'delivery'> & { delivery: Buffer })[] = await db.query(
      `select *, ${idColumn} as id from hubbub.${table}
       where ${idColumn} > $2 and exists (select from unnest($1::bytea[]) mark where position(mark in delivery) > 0)
       order by ${idColumn} limit ${ROWS_PER_STEP}`,
      [marks, after],
    );
    const concerning = rows
      .map((row) => ({ ...row, delivery: decode<Delivery>(row.delivery) }))
      .filter(({ delivery }) => concerns(erasure, delivery));
    const found = concerning.filter((row) => !mustStay(row));
    left ??= concerning.find(mustStay);
    if (found.length > 0) await db.transaction((tx) => remove(tx, found));
    count += found.length;
    if (rows.length < ROWS_PER_STEP) return { count, left };
    after = (rows.at(-1) as { id: Found['id'] }).id;
  }
}

const idsOf = (found: Found[]) => found.map(({ id }) => id);

/** The row stays, because its actor counts it. One that a commit has locked is left to the next round. */
async function blankParked(tx: Sql, found: Found[]): Promise<void> {
  await tx.query(
    `update hubbub.parked set delivery = given.delivery from unnest($1::bigint[], $2::bytea[]) as given(id, delivery)
     where sequence = given.id
       and sequence in (select sequence from hubbub.parked where sequence = any($1::bigint[]) for update skip locked)`,
    [idsOf(found), found.map(({ delivery }) => detach(encode(blank(delivery))))],
  );
}

/** The processor ignores the answer to a call whose row is gone, so a blank result ends its hold. */
async function endEffects(tx: Sql, found: Found[]): Promise<void> {
  const ended = await tx.query<{ id: string; actor: string | null }>(
    `delete from hubbub.effects
     where id in (select id from hubbub.effects where id = any($1::text[]) for update skip locked) returning id, actor`,
    [idsOf(found)],
  );
  const awaited = found.filter(({ id }) => ended.some((row) => row.id === id && row.actor));
  const resultOf = ({ delivery }: Found) =>
    blank({
      ...delivery,
      kind: 'result',
      id: childEnvelopeId(delivery.id, ERASED),
      payload: { effectId: delivery.id },
    });
  const mail = [...groupBy(awaited, ({ partition }) => partition)].map(([to, own]) => [to, own.map(resultOf)] as const);
  for (const { text, params } of mailStatements(new Map(mail))) await tx.query(text, params);
}

const deleteDeadLetters = (tx: Sql, found: Found[]) =>
  tx.query('delete from hubbub.dead_letters where id = any($1::bigint[])', [idsOf(found)]);

export interface Swept {
  count: number;
  /** The work of another actor that still carries what the user sent. */
  waitsFor: string | undefined;
}

/** Removes the user's waiting events, what they published, and their own actors' calls. */
export async function eraseWaiting(db: Database, app: App, erasure: Erasure): Promise<Swept> {
  await db.query(
    'delete from hubbub.dead_letters where position($1::bytea in raw) > 0 and position($2::bytea in raw) > 0',
    [packedRun('caller'), packedRun('id', erasure.userId)],
  );
  const parked = await sweep(db, erasure, ['parked', 'sequence'], blankParked);
  const effects = await sweep(db, erasure, ['effects', 'id'], endEffects);
  const dead = await sweep(
    db,
    erasure,
    ['dead_letters', 'id'],
    deleteDeadLetters,
    ({ code = '', delivery }) => isOthersWork(erasure, delivery) && !isHandledFailure(app, { code, ...delivery }),
  );
  const running = (effects.left ?? parked.left)?.delivery;
  const waitsFor = dead.left
    ? `Redrive or discard dead letter ${dead.left.id}: it is another actor's work, and carries the user's data.`
    : running && `It waits for ${effectName(running)} to end, which the user caused in another actor.`;
  return { count: parked.count + effects.count + dead.count, waitsFor };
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
