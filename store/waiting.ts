// What waits, across the tables of the log, mail, timers, effects, parked messages and dead letters.

import type { Sql } from '../platform/database/database.ts';
import { AFTER_CONSUMERS } from './timers.ts';

const SHOWN_COUNT = 50;

async function loadSome<Row>(sql: Sql, actor: string, table: string, columns: string, order: string) {
  const rows = await sql.query<Row & { count: number; delivery: Buffer }>(
    `select ${columns}, delivery, (select count(*) from hubbub.${table} where actor = $1) as count
     from hubbub.${table} where actor = $1 order by ${order} limit ${SHOWN_COUNT}`,
    [actor],
  );
  return { count: rows[0]?.count ?? 0, rows };
}

/** The first few of each kind, with their counts. */
export async function loadWaitingOf(sql: Sql, actor: string) {
  const timers = await loadSome<{ name: string; due_at: number }>(sql, actor, 'timers', 'name, due_at', 'due_at');
  const effects = await loadSome<{ due_at: number; failures: number }>(
    sql,
    actor,
    'effects',
    'due_at, failures',
    'due_at',
  );
  const parked = await loadSome<{ urgent: boolean }>(sql, actor, 'parked', 'urgent', 'urgent desc, sequence');
  return { timers, effects, parked };
}

type Counts = Record<'timers' | 'effects' | 'parked' | 'deadLetters', number>;

export async function countWaiting(sql: Sql): Promise<Counts> {
  const [counts] = await sql.query<Counts>(
    `select (select count(*) from hubbub.timers) as timers, (select count(*) from hubbub.effects) as effects,
       (select count(*) from hubbub.parked) as parked, (select count(*) from hubbub.dead_letters) as "deadLetters"`,
  );
  return counts as Counts;
}

/** In one statement, since work moves from table to table and only one snapshot is sure to see it. */
export async function describeDueWork(
  sql: Sql,
  now: number,
  effectNames: string[],
  exceptIds: string[],
  consumedUpTo: number,
) {
  const rows = await sql.query<{ what: string }>(
    `select 'events in the log' as what from hubbub.log join hubbub.partitions using (partition)
       where first_offset + record_count > next_offset
     union select 'messages between actors' from hubbub.mail
     union select 'due timers of ' || split_part(actor, '/', 1) from hubbub.timers
       where due_at <= $1 or due_at - ${AFTER_CONSUMERS} between 0 and $4
     union select 'calls of ' || name from hubbub.effects where due_at <= $1 and name = any($2::text[]) and id <> all($3::text[])`,
    [now, effectNames, exceptIds, consumedUpTo],
  );
  return rows.map(({ what }) => what);
}
