// hubbub.timers: messages that actors have set for later, and the engine's own reminders.

import { bulkDelete, bulkInsert, whereAny } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { encode } from '../protocol/codec.ts';
import type { Delivery } from './delivery.ts';

/** Carries on with an actor's parked messages or its deletion. */
export const RESUME_TIMER = '$resume';
export const EXPIRE_TIMER = '$expire';
/** Added to the due time of a timer whose actor cannot take it yet, and taken off once it can. */
export const DEFERRED = 2 ** 52;
/** Added to the due time of a timer that waits for consumers, which keeps those apart in the index. */
export const AFTER_CONSUMERS = 2 ** 50;

/** Without what was added to it. */
export const timeOf = (storedDueAt: number): number => storedDueAt % AFTER_CONSUMERS;

export interface TimerWrite {
  actor: string;
  name: string;
  partition: number;
  dueAt: number;
  delivery?: Delivery;
}

export interface TimerWrites {
  /** By actor and name. Null cancels. */
  timers: ReadonlyMap<string, ReadonlyMap<string, TimerWrite | null>>;
  /** The actors whose deferred timers are due again. */
  restoredTimers: readonly string[];
  forgottenActors: readonly string[];
}

export function timerWrites(plan: TimerWrites): Statement[] {
  const set: TimerWrite[] = [];
  const cancelled: [actor: string, name: string][] = [];
  for (const [actor, timers] of plan.timers) {
    for (const [name, timer] of timers) {
      if (timer) set.push(timer);
      else cancelled.push([actor, name]);
    }
  }
  return [
    ...whereAny('delete from hubbub.timers where actor = any($1::text[])', plan.forgottenActors),
    ...bulkDelete('hubbub.timers', cancelled, {
      actor: ['text', ([actor]) => actor],
      name: ['text', ([, name]) => name],
    }),
    ...bulkInsert(
      'hubbub.timers',
      set,
      {
        actor: ['text', (timer) => timer.actor],
        name: ['text', (timer) => timer.name],
        partition: ['smallint', (timer) => timer.partition],
        due_at: ['bigint', (timer) => timer.dueAt],
        delivery: ['bytea', (timer) => encode(timer.delivery)],
      },
      'on conflict (actor, name) do update set due_at = excluded.due_at, delivery = excluded.delivery',
    ),
    ...whereAny(
      `update hubbub.timers set due_at = due_at - ${DEFERRED} where actor = any($1::text[]) and due_at >= ${DEFERRED}`,
      plan.restoredTimers,
    ),
  ];
}

export interface TimerRow {
  actor: string;
  name: string;
  partition: number;
  dueAt: number;
  delivery: Buffer;
}

/**
 * Each partition's timers that are due by its horizon, the earliest first, and when to look again. Those that wait for
 * consumers must also be due by `consumedUpTo`. Once only that holds one back, it is left to the next poll.
 */
export async function loadDueTimers(
  sql: Sql,
  partitions: readonly number[],
  horizons: readonly number[],
  count: number,
  consumedUpTo = Number.POSITIVE_INFINITY,
) {
  // The rows that are not due yet tell when the next one is, and leave their deliveries in the database.
  const rows = await sql.query<TimerRow>(
    prepared(`select timer.* from unnest($1::smallint[], $2::bigint[]) as owned(partition, horizon), lateral (
       values (0::bigint, horizon), (${AFTER_CONSUMERS}, least(horizon, $4::bigint))) as range(base, due_by), lateral (
       (select actor, name, partition, due_at as "dueAt", delivery from hubbub.timers
        where partition = owned.partition and due_at between base and base + due_by order by due_at limit $3)
       union all
       (select actor, name, partition, due_at, null from hubbub.timers
        where partition = owned.partition and due_at > base + horizon and due_at < base + ${AFTER_CONSUMERS}
        order by due_at limit 1)) timer
     order by "dueAt" % ${AFTER_CONSUMERS}`),
    [partitions, horizons, Math.ceil(count / partitions.length), Math.min(consumedUpTo, AFTER_CONSUMERS)],
  );
  return {
    due: rows.filter(({ delivery }) => delivery !== null),
    nextDueAt: rows[0] ? timeOf(rows[0].dueAt) : Number.POSITIVE_INFINITY,
  };
}

/** This owner may have the code that the last one lacked. */
export async function resumeAllParked(sql: Sql, partitions: readonly number[]): Promise<void> {
  await sql.query(
    `insert into hubbub.timers select actor, $2::text, partition, 0, ''::bytea from (
       select actor, partition from hubbub.parked where partition = any($1::smallint[])
       union select actor, partition from hubbub.timers where partition = any($1::smallint[]) and due_at >= ${DEFERRED}
     ) waiting on conflict do nothing`,
    [partitions, RESUME_TIMER],
  );
}
