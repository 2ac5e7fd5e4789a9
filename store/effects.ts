// hubbub.effects: the calls of effects and webhooks that have not ended.

import { HOUR_MS } from '../platform/clock.ts';
import { bulk, bulkInsert, whereAny } from '../platform/database/bulk.ts';
import type { Sql, Statement } from '../platform/database/database.ts';
import { getOrCreate } from '../platform/maps.ts';
import { decode, encode } from '../protocol/codec.ts';
import type { Delivery } from './delivery.ts';
import { effectName } from './delivery.ts';
import { actorName } from './entries.ts';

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

export interface EffectWrites {
  startedEffects: readonly { partition: number; delivery: Delivery }[];
  retriedEffects: readonly { id: string; dueAt: number }[];
  endedEffects: readonly string[];
  forgottenActors: readonly string[];
}

export function effectWrites(plan: EffectWrites, now: number): Statement[] {
  return [
    ...whereAny('delete from hubbub.effects where id = any($1::text[])', plan.endedEffects),
    ...bulk(
      plan.retriedEffects,
      { id: ['text', (retry) => retry.id], due_at: ['bigint', (retry) => retry.dueAt] },
      (given) =>
        `update hubbub.effects e set due_at = given.due_at, failures = failures + 1 from ${given} where e.id = given.id`,
    ),
    ...bulkInsert(
      'hubbub.effects',
      plan.startedEffects,
      {
        id: ['text', ({ delivery }) => delivery.id],
        name: ['text', ({ delivery }) => effectName(delivery)],
        actor: [
          'text',
          ({ delivery }) => (delivery.kind === 'webhook' ? null : actorName(delivery.actor, delivery.key)),
        ],
        partition: ['smallint', ({ partition }) => partition],
        due_at: ['bigint', () => now],
        delivery: ['bytea', ({ delivery }) => encode(delivery)],
      },
      'on conflict do nothing',
    ),
    ...whereAny('update hubbub.effects set actor = null where actor = any($1::text[])', plan.forgottenActors),
  ];
}

/** Those of the calls that have not ended, by id. */
export async function loadOpenJobs(sql: Sql, ids: readonly string[]) {
  const rows = await sql.query<{ id: string; failures: number; hasActor: boolean }>(
    'select id, failures, actor is not null as "hasActor" from hubbub.effects where id = any($1::text[])',
    [ids],
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** Leaves those that a commit has locked. Gives the ids of those whose results an actor awaited. */
export async function deleteJobs(tx: Sql, ids: readonly unknown[]): Promise<unknown[]> {
  const ended = await tx.query<{ id: string; actor: string | null }>(
    `delete from hubbub.effects
     where id in (select id from hubbub.effects where id = any($1::text[]) for update skip locked) returning id, actor`,
    [ids],
  );
  return ended.filter(({ actor }) => actor).map(({ id }) => id);
}
