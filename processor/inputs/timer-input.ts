import type { Sql } from '../../platform/database/database.ts';
import { prepared } from '../../platform/database/prepared.ts';
import { groupBy } from '../../platform/maps.ts';
import { decode } from '../../protocol/codec.ts';
import { ENVELOPE_VERSION } from '../../protocol/envelope.ts';
import { DEFERRED, type Delivery, type Item, RESUME_TIMER } from '../../store/delivery.ts';
import { loadEntries, splitName } from '../../store/entries.ts';
import { CONTROL, controlFrom } from '../turns/control.ts';

const TIMERS_PER_BATCH = 2000;
const RESUMED_ROWS_PER_BATCH = 4000;
const MAX_PARKED_PAGE = 500;

interface TimerRow {
  actor: string;
  name: string;
  partition: number;
  delivery: Buffer;
}

export interface DueTimers {
  /** Parked messages and their `resume`. They go before everything else in the batch. */
  resumed: Item[];
  fired: Item[];
  /** When to look again. */
  nextDueAt: number;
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

async function loadPages<Row extends { actor: string }>(sql: Sql, actors: string[], select: string, pageSize: number) {
  if (actors.length === 0) return new Map<string, Row[]>();
  const rows = await sql.query<Row>(
    `select page.* from unnest($1::text[]) as resumed(actor), lateral (${select} limit $2) page`,
    [actors, pageSize],
  );
  return groupBy(rows, (row) => row.actor);
}

/** Outside the commit, since it may be repeated: no turn of an actor runs until its deletion has ended. */
async function orphanDeadLetters(sql: Sql, actors: string[]): Promise<void> {
  if (actors.length === 0) return;
  await sql.query(
    `update hubbub.dead_letters set is_orphan = true
     where actor_key = any($1::text[]) and actor_type || '/' || actor_key = any($2::text[]) and not is_orphan`,
    [actors.map((actor) => splitName(actor)[1]), actors],
  );
}

async function loadResumed(sql: Sql, timers: readonly TimerRow[], share: number, now: number): Promise<Item[]> {
  if (timers.length === 0) return [];
  const pageSize = Math.ceil((share * RESUMED_ROWS_PER_BATCH) / timers.length);
  const controls = await loadEntries(
    sql,
    timers.map(({ actor }) => ({ actor, entry: CONTROL })),
  );
  const deleting = new Set(
    timers.filter((_, index) => controlFrom(controls[index]).deleting).map(({ actor }) => actor),
  );
  await orphanDeadLetters(sql, [...deleting]);
  const purges = await loadPages<{ actor: string; entry: string; value: Buffer }>(
    sql,
    [...deleting],
    `select actor, entry, value from hubbub.entries where actor = resumed.actor and entry <> '${CONTROL}' order by entry`,
    pageSize,
  );
  const parked = await loadPages<{ actor: string; sequence: number; delivery: Buffer }>(
    sql,
    timers.map(({ actor }) => actor).filter((actor) => !deleting.has(actor)),
    'select actor, sequence, delivery from hubbub.parked where actor = resumed.actor order by urgent desc, sequence',
    Math.min(pageSize, MAX_PARKED_PAGE),
  );

  return timers.flatMap(({ actor, partition }): Item[] => {
    const [type, key] = splitName(actor);
    const blank = { v: ENVELOPE_VERSION, id: '', message: '', payload: null, acceptedAt: now } as const;
    const entries = purges.get(actor) ?? [];
    const purge = deleting.has(actor) ? { entries, isLast: entries.length < pageSize } : undefined;
    const waiting = (parked.get(actor) ?? []).map(
      ({ sequence, delivery }): Item => ({
        delivery: decode(delivery),
        partition,
        from: 'parked',
        parkedSequence: sequence,
      }),
    );
    return [...waiting, { delivery: { ...blank, kind: 'resume', actor: type, key }, partition, from: 'timer', purge }];
  });
}

/** Takes each partition's timers that are due by its horizon. */
export async function readTimers(
  db: Sql,
  partitions: readonly number[],
  horizons: readonly number[],
  share: number,
  now: number,
): Promise<DueTimers> {
  // The rows that are not due yet tell when the next one is, and leave their deliveries in the database.
  const rows = await db.query<TimerRow & { dueAt: number }>(
    prepared(`select timer.* from unnest($1::smallint[], $2::bigint[]) as owned(partition, horizon), lateral (
       (select actor, name, partition, due_at as "dueAt", delivery from hubbub.timers
        where partition = owned.partition and due_at <= horizon order by due_at limit $3)
       union all
       (select actor, name, partition, due_at, null from hubbub.timers
        where partition = owned.partition and due_at > horizon order by due_at limit 1)) timer
     order by "dueAt"`),
    [partitions, horizons, Math.ceil((share * TIMERS_PER_BATCH) / partitions.length)],
  );
  const due = rows.filter(({ delivery }) => delivery !== null);
  return {
    resumed: await loadResumed(
      db,
      due.filter(({ name }) => name === RESUME_TIMER),
      share,
      now,
    ),
    fired: due
      .filter(({ name }) => name !== RESUME_TIMER)
      .map(({ name, dueAt, partition, delivery }) => ({
        delivery: decode<Delivery>(delivery),
        partition,
        from: 'timer',
        timer: { name, dueAt },
      })),
    nextDueAt: rows[0]?.dueAt ?? Number.POSITIVE_INFINITY,
  };
}
