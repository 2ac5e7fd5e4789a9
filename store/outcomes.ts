import { bulk, deleteSome, ROWS_PER_DELETE } from '../platform/database/bulk.ts';
import { columns } from '../platform/database/columns.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { decode, detach, encode, packedRun } from '../protocol/codec.ts';
import type { Outcome } from '../protocol/envelope.ts';
import type { EventAddress } from '../protocol/ids.ts';

const OUTCOMES_PER_STEP = 20_000;
/** The hour of a pending outcome. */
const NEVER_EXPIRES = 2 ** 31 - 1;
/** A day, an hour for the rounding, and an hour by which the age may trail. */
const KEPT_HOURS = 26;

export interface StoredOutcome extends Outcome {
  traceId?: string;
  /** Only beside a result or an error, which that user's erasure must blank. */
  sentBy?: string;
}

/** The commonest outcome takes no space. */
function packOutcome(outcome: StoredOutcome): Buffer | null {
  const isBare = outcome.status === 'applied' && outcome.result === undefined && outcome.traceId === undefined;
  return isBare ? null : encode(outcome);
}

export interface OutcomeWrite {
  partition: number;
  id: string;
  outcome: StoredOutcome;
  mayExist: boolean;
}

export function outcomeWrites(writes: readonly OutcomeWrite[]): Statement[] {
  const insert = (mayExist: boolean, onConflict: string) =>
    bulk(
      writes.filter((write) => write.mayExist === mayExist),
      {
        partition: ['smallint', (write) => write.partition],
        id: ['uuid', (write) => write.id],
        hour: ['integer', (write) => (write.outcome.status === 'pending' ? NEVER_EXPIRES : null)],
        body: ['bytea', (write) => packOutcome(write.outcome)],
      },
      (given) =>
        prepared(`insert into hubbub.outcomes (partition, id, hour, body)
        select partition, id, coalesce(hour, (select hubbub.age_hour())), body from ${given} ${onConflict}`),
    );
  return [
    ...insert(false, ''),
    ...insert(true, 'on conflict (partition, id) do update set hour = excluded.hour, body = excluded.body'),
  ];
}

/** Gives whether there may be more. */
export function expireOutcomes(sql: Sql, partitions: readonly number[]): Promise<boolean> {
  return deleteSome(
    sql,
    'hubbub.outcomes',
    `select expired.ctid from unnest($1::smallint[]) as owned(partition), lateral (
       select ctid from hubbub.outcomes where partition = owned.partition and hour < ${NEVER_EXPIRES}
       and hour < (select hubbub.age_hour()) - ${KEPT_HOURS} order by hour limit ${ROWS_PER_DELETE}) expired
     where (select upgraded_in_hour + ${KEPT_HOURS} < hubbub.age_hour() from hubbub.age)`,
    [partitions],
  );
}

export async function loadOutcomes(
  sql: Sql,
  addresses: readonly EventAddress[],
): Promise<(StoredOutcome | undefined)[]> {
  const outcomes = new Array<StoredOutcome | undefined>(addresses.length).fill(undefined);
  if (addresses.length === 0) return outcomes;
  const rows = await sql.query<{ place: number; body: Buffer | null }>(
    prepared(`select wanted.place::int, found.body
     from unnest($1::smallint[], $2::uuid[]) with ordinality as wanted(partition, id, place),
       lateral (select body from hubbub.outcomes where partition = wanted.partition and id = wanted.id limit 1) found`),
    columns(
      addresses,
      (place) => place.partition,
      (place) => place.envelopeId,
    ),
  );
  for (const { place, body } of rows) {
    const { sentBy: _, ...outcome }: StoredOutcome = body ? decode(body) : { status: 'applied' };
    outcomes[place - 1] = outcome;
  }
  return outcomes;
}

/** Up to two events whose ids start with these hex digits, which is enough to tell whether they name one. */
export function findOutcomes(sql: Sql, start: string): Promise<EventAddress[]> {
  return sql.query(
    `select p.partition, replace(found.id::text, '-', '') as "envelopeId" from hubbub.partitions p,
       lateral (select id from hubbub.outcomes where partition = p.partition and id between $1 and $2 limit 2) found
     limit 2`,
    [start.padEnd(32, '0'), start.padEnd(32, 'f')],
  );
}

/** Keeps the rows, by which repeats are known, with their statuses and codes. Goes through one partition in steps. */
export async function blankOutcomes(sql: Sql, partition: number, userId: string): Promise<void> {
  const mark = packedRun('sentBy', userId);
  for (let after: string | null = '0'.repeat(32); after; ) {
    const rows: { id: string; body: Buffer | null }[] = await sql.query(
      `with chunk as materialized (
         select id, case when position($3::bytea in body) > 0 then body end as body from hubbub.outcomes
         where partition = $1 and id > $2::uuid order by id limit ${OUTCOMES_PER_STEP})
       select * from chunk where body is not null or id = (select id from chunk order by id desc limit 1) order by id`,
      [partition, after, mark],
    );
    const blanks = rows.flatMap(({ id, body }) => {
      const { status, error, sentBy } = body ? decode<StoredOutcome>(body) : ({} as StoredOutcome);
      if (sentBy !== userId) return [];
      const blank = packOutcome({ status, error: error && { code: error.code, message: 'Its user was erased.' } });
      return [{ id, body: blank && detach(blank) }];
    });
    for (const { text, params = [] } of bulk(
      blanks,
      { id: ['uuid', ({ id }) => id], body: ['bytea', ({ body }) => body] },
      (given) =>
        `update hubbub.outcomes o set body = given.body from ${given} where partition = $3 and o.id = given.id`,
    )) {
      await sql.query(text, [...params, partition]);
    }
    after = rows.at(-1)?.id ?? null;
  }
}
