// hubbub.effects: the calls of effects and webhooks that have not ended.

import { HOUR_MS } from '../platform/clock.ts';
import type { Sql } from '../platform/database/database.ts';
import { getOrCreate } from '../platform/maps.ts';
import { decode } from '../protocol/codec.ts';
import type { Delivery } from './delivery.ts';

const MAX_JOBS_PER_CLAIM = 4000;
export const LONGEST_BACKOFF_MS = HOUR_MS;

export interface Job {
  name: string;
  delivery: Delivery;
  partition: number;
  failures: number;
}

const COLUMNS = 'name, partition, failures, delivery';

async function loadJobs(sql: Sql, select: string, params: unknown[]): Promise<Job[]> {
  const rows = await sql.query<Omit<Job, 'delivery'> & { delivery: Buffer }>(select, params);
  return rows.map((row) => ({ ...row, delivery: decode(row.delivery) }));
}

export interface Claim {
  partitions: readonly number[];
  /** How many to take of each effect, by name. */
  room: ReadonlyMap<string, number>;
  dueBy: number;
  exceptIds: readonly string[];
}

/** The longest due first. */
export function loadDueJobs(sql: Sql, { partitions, room, dueBy, exceptIds }: Claim): Promise<Job[]> {
  return loadJobs(
    sql,
    `select due.* from unnest($1::text[], $2::bigint[]) as known(name, room), lateral (
       select ${COLUMNS} from hubbub.effects
       where name = known.name and due_at <= $4 and partition = any($3::smallint[]) and id <> all($5::text[])
       order by due_at limit least(known.room, ${MAX_JOBS_PER_CLAIM})) due`,
    [[...room.keys()], [...room.values()], partitions, dueBy, exceptIds],
  );
}

export async function findNextRetry(sql: Sql, names: readonly string[], partitions: readonly number[], now: number) {
  const [next] = await sql.query<{ dueAt: number | null }>(
    `select min(due_at) as "dueAt" from unnest($1::text[]) as known(name), lateral (
       select due_at from hubbub.effects
       where name = known.name and due_at > $3 and partition = any($2::smallint[]) order by due_at limit 1) next`,
    [names, partitions, now],
  );
  return next?.dueAt ?? Number.POSITIVE_INFINITY;
}

/** Those that have none of these names. */
export function loadUnknownJobs(sql: Sql, names: readonly string[], partitions: readonly number[], dueBefore: number) {
  return loadJobs(
    sql,
    `select ${COLUMNS} from hubbub.effects
     where name <> all($1::text[]) and partition = any($2::smallint[]) and due_at < $3 limit ${MAX_JOBS_PER_CLAIM}`,
    [names, partitions, dueBefore],
  );
}

/** Only a clock that was ahead can have set a call for later than the longest wait. */
export async function hastenFutureJobs(sql: Sql, names: readonly string[], partitions: readonly number[], now: number) {
  await sql.query(
    `update hubbub.effects set due_at = $3 where id in (select id from hubbub.effects
       where name = any($1::text[]) and partition = any($2::smallint[]) and due_at > $4 for update skip locked)`,
    [names, partitions, now, now + LONGEST_BACKOFF_MS],
  );
}

/** By name. */
export async function countJobs(sql: Sql, names: readonly string[], partitions: readonly number[]) {
  const rows = await sql.query<{ name: string; count: number }>(
    'select name, count(*) from hubbub.effects where name = any($1::text[]) and partition = any($2::smallint[]) group by name',
    [names, partitions],
  );
  return new Map(rows.map(({ name, count }) => [name, count]));
}

/** By actor type and partition. Webhooks are left out. */
export async function countEffectsOfActors(sql: Sql): Promise<Map<string, number[]>> {
  const rows = await sql.query<{ type: string; partition: number; count: number }>(
    `select split_part(name, '.', 1) as type, partition, count(*) from hubbub.effects
     where name < 'webhook/' or name >= 'webhook0' group by 1, 2`,
  );
  const counts = new Map<string, number[]>();
  for (const { type, partition, count } of rows) getOrCreate(counts, type, () => [])[partition] = count;
  return counts;
}
