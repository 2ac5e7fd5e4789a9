// hubbub.dead_letters: keeping, finding, redriving and discarding them.

import { bulkInsert, runAll } from '../platform/database/bulk.ts';
import { storableText } from '../platform/database/columns.ts';
import type { Database, Sql, Statement } from '../platform/database/database.ts';
import { decode, encode, packedRun } from '../protocol/codec.ts';
import { traceIdOf } from '../protocol/traceparent.ts';
import type { Delivery, Failure } from './delivery.ts';
import { answerOf, decodeEvent } from './delivery.ts';
import { splitName } from './entries.ts';
import { posting } from './mail.ts';

const LETTERS_PER_STEP = 500;
const BYTES_PER_STEP = 4 * 2 ** 20;
/** What an actor arranged for itself. Events and sends are others', and meet a new actor as any later message does. */
const ACTORS_OWN: readonly Delivery['kind'][] = ['effect', 'result', 'timer'];

/** A dead letter matches if it meets every part that is given. */
export interface DeadLetterFilter {
  ids?: number[];
  code?: string;
  actor?: string;
  key?: string;
  message?: string;
  /** Bounds on the id, for going through them in steps. */
  after?: number;
  upTo?: number;
}

export interface DeadLetter {
  id: number;
  partition: number;
  failedAt: number;
  code: string;
  error: string;
  traceId: string | null;
  actor: string | null;
  key: string | null;
  message: string | null;
}

const COLUMNS = `id, partition, failed_at as "failedAt", code, error, trace_id as "traceId",
  actor_type as actor, actor_key as key, message`;
const MATCHING = `from hubbub.dead_letters where ($1::bigint[] is null or id = any($1))
  and ($2::text is null or code = $2) and ($3::text is null or actor_type = $3)
  and ($4::text is null or actor_key = $4) and ($5::text is null or message = $5)
  and id > $6 and id <= $7 order by id`;

function paramsOf({ ids, code, actor, key, message, after = 0, upTo = Number.MAX_SAFE_INTEGER }: DeadLetterFilter) {
  return [ids, code, actor, key, message, after, upTo].map((value) => value ?? null);
}

export interface DeadLetterWrite {
  partition: number;
  failure: Failure;
  delivery?: Delivery;
  raw?: Uint8Array;
  /** Whose record gave no message. It is kept as the letter's `message`. */
  consumer?: string;
}

export function deadLetterWrites(letters: readonly DeadLetterWrite[], now: number): Statement[] {
  return bulkInsert('hubbub.dead_letters', letters, {
    partition: ['smallint', (letter) => letter.partition],
    failed_at: ['bigint', () => now],
    code: ['text', ({ failure }) => failure.code],
    error: ['text', ({ failure }) => storableText(failure.message)],
    stack: ['text', ({ failure }) => (failure.stack ? storableText(String(failure.stack)) : null)],
    trace_id: ['text', ({ delivery }) => (delivery?.traceparent ? traceIdOf(delivery.traceparent) : null)],
    actor_type: ['text', ({ delivery }) => delivery?.actor ?? null],
    actor_key: ['text', ({ delivery }) => delivery?.key ?? null],
    message: ['text', ({ delivery, consumer }) => delivery?.message ?? consumer ?? null],
    delivery: ['bytea', ({ delivery }) => (delivery ? encode(delivery) : null)],
    raw: ['bytea', ({ raw }) => raw ?? null],
  });
}

/** Outside the commit, since it may be repeated: no turn of an actor runs until its deletion has ended. */
export async function orphanDeadLetters(sql: Sql, actors: string[]): Promise<void> {
  if (actors.length === 0) return;
  await sql.query(
    `update hubbub.dead_letters set is_orphan = true
     where actor_key = any($1::text[]) and actor_type || '/' || actor_key = any($2::text[]) and not is_orphan`,
    [actors.map((actor) => splitName(actor)[1]), actors],
  );
}

export function loadAllDeadLetters(sql: Sql) {
  return sql.query<Pick<DeadLetter, 'id' | 'code' | 'error' | 'actor' | 'key' | 'message'> & { stack: string | null }>(
    'select id, code, error, stack, actor_type as actor, actor_key as key, message from hubbub.dead_letters order by id',
  );
}

/** Oldest first. */
export function listDeadLetters(sql: Sql, filter: DeadLetterFilter, limit: number): Promise<DeadLetter[]> {
  return sql.query(`select ${COLUMNS} ${MATCHING} limit $8`, [...paramsOf(filter), limit]);
}

type Tally = Pick<DeadLetter, 'code' | 'actor' | 'message'> & { count: number; upTo: number };

/** By kind, each with its highest id. Only failed effects are told apart by name, since other names can be anything. */
export function tallyDeadLetters(sql: Sql, filter: DeadLetterFilter): Promise<Tally[]> {
  const ofEffects = (column: string) => `case when code = 'effect_failed' then ${column} end`;
  return sql.query(
    `select code, ${ofEffects('actor_type')} as actor, ${ofEffects('message')} as message, count(*) as count, max(id) as "upTo"
     from (select id, code, actor_type, message ${MATCHING}) matching group by 1, 2, 3`,
    paramsOf(filter),
  );
}

export async function loadDeadLetter(sql: Sql, id: number) {
  const [row] = await sql.query<DeadLetter & { stack: string | null; delivery: Buffer | null; raw: Buffer | null }>(
    `select ${COLUMNS}, stack, delivery, raw from hubbub.dead_letters where id = $1`,
    [id],
  );
  return row && { ...row, delivery: row.delivery && decode<Delivery>(row.delivery) };
}

/** It reads through all dead letters, so ask only when the outcome gives a reason to. */
export async function findDeadLetter(sql: Sql, envelopeId: string): Promise<DeadLetter | undefined> {
  const rows = await sql.query<DeadLetter & { delivery: Buffer }>(
    `select ${COLUMNS}, delivery from hubbub.dead_letters where position($1::bytea in delivery) > 0 order by id limit 100`,
    [packedRun('id', envelopeId)],
  );
  // Another message's payload may name the id as well.
  const found = rows.find(({ delivery }) => decode<Delivery>(delivery).id === envelopeId);
  if (!found) return undefined;
  const { delivery: _, ...letter } = found;
  return letter;
}

export interface Step {
  count: number;
  /** Dead letters that still do not decode, and effects that have ended and were not named by id. */
  keptCount: number;
  /** Narrows the same filter to what is left. Letters that fail anew meanwhile are not part of it. */
  rest: { after: number; upTo: number } | undefined;
}

/** Locks the oldest matches. A second operator waits here and then finds them gone, which also keeps their order. */
async function claim(tx: Sql, filter: DeadLetterFilter): Promise<{ ids: number[]; rest: Step['rest'] }> {
  const [newest] = await tx.query<{ id: number | null }>('select max(id) as id from hubbub.dead_letters');
  const upTo = filter.upTo ?? newest?.id ?? 0;
  const rows = await tx.query<{ id: number; bytes: number }>(
    `select id, octet_length(coalesce(delivery, raw, '')) as bytes ${MATCHING} limit ${LETTERS_PER_STEP} for update`,
    paramsOf({ ...filter, upTo }),
  );
  const ids: number[] = [];
  let bytes = 0;
  for (const row of rows) {
    if (bytes >= BYTES_PER_STEP) break;
    ids.push(row.id);
    bytes += row.bytes;
  }
  const mayHaveMore = ids.length < rows.length || ids.length === LETTERS_PER_STEP;
  return { ids, rest: mayHaveMore ? { after: ids.at(-1) as number, upTo } : undefined };
}

export const deleteDeadLetters = (tx: Sql, ids: readonly unknown[]) =>
  tx.query('delete from hubbub.dead_letters where id = any($1::bigint[])', [ids]);

export const deleteRawLettersOf = (sql: Sql, userId: string) =>
  sql.query('delete from hubbub.dead_letters where position($1::bytea in raw) > 0 and position($2::bytea in raw) > 0', [
    packedRun('caller'),
    packedRun('id', userId),
  ]);

/** What the sender must still be told when a send, or the answer to one, is discarded. */
function lastWordOn(delivery: Delivery, now: number): Delivery[] {
  if (delivery.kind === 'answer') return [{ ...delivery, payload: null, isOrphan: true }];
  return answerOf(delivery, { failure: { code: 'discarded', message: 'Its dead letter was discarded.' } }, now);
}

/** Names the partitions that get mail. */
export function discardSome(db: Database, filter: DeadLetterFilter, posted: Pick<Redriving, 'partitionCount' | 'now'>) {
  return db.transaction(async (tx): Promise<Step & { partitions: number[] }> => {
    const { ids, rest } = await claim(tx, filter);
    const rows = await tx.query<{ delivery: Buffer | null }>(
      'select delivery from hubbub.dead_letters where id = any($1::bigint[]) order by id',
      [ids],
    );
    const answers = rows.flatMap(({ delivery }) => (delivery ? lastWordOn(decode(delivery), posted.now) : []));
    const mail = posting(answers, posted.partitionCount);
    await deleteDeadLetters(tx, ids);
    await runAll(tx, mail.statements);
    return { count: ids.length, keptCount: 0, rest, partitions: mail.partitions };
  });
}

function decodeAgain(raw: Buffer, now: number): Delivery | undefined {
  try {
    return decodeEvent(raw, now);
  } catch {
    return undefined;
  }
}

export interface Redriving {
  partitionCount: number;
  now: number;
  /** Whether this effect's actor has dealt with its failure. */
  isHandled(letter: Pick<DeadLetter, 'code' | 'actor' | 'message'>): boolean;
  /** The message that a consumer's record gives now, if any. */
  readRecord(consumer: string, raw: Buffer): Delivery | undefined;
}

/** Moves dead letters into the mail of their keys' partitions, and names those partitions. */
export function redriveSome(db: Database, filter: DeadLetterFilter, redriving: Redriving) {
  const { partitionCount, now, isHandled, readRecord } = redriving;
  const readRaw = (raw: Buffer, consumer: string | null) =>
    consumer ? readRecord(consumer, raw) : decodeAgain(raw, now);
  return db.transaction(async (tx): Promise<Step & { partitions: number[] }> => {
    const { ids, rest } = await claim(tx, filter);
    const rows = await tx.query<DeadLetter & { delivery: Buffer | null; raw: Buffer; isOrphan: boolean }>(
      `select ${COLUMNS}, delivery, raw, is_orphan as "isOrphan" from hubbub.dead_letters
       where id = any($1::bigint[]) order by id`,
      [ids],
    );
    const readable = rows.flatMap((row) => {
      const delivery = row.delivery ? decode<Delivery>(row.delivery) : readRaw(row.raw, row.message);
      if (delivery?.kind === 'effect' && isHandled(row)) {
        if (!filter.ids) return [];
        delivery.hasFailed = true;
      }
      if (delivery && row.isOrphan && ACTORS_OWN.includes(delivery.kind)) delivery.isOrphan = true;
      return delivery ? [{ id: row.id, delivery }] : [];
    });
    const deliveries = readable.map(({ delivery }) => delivery);
    const mail = posting(deliveries, partitionCount);
    await deleteDeadLetters(
      tx,
      readable.map(({ id }) => id),
    );
    await runAll(tx, mail.statements);
    return { count: readable.length, keptCount: ids.length - readable.length, rest, partitions: mail.partitions };
  });
}
