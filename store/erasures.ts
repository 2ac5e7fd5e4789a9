// hubbub.erasures: one row for each request to erase a user.

import { storableText } from '../platform/database/columns.ts';
import type { Database, Sql, Statement } from '../platform/database/database.ts';

export const STEPS = ['queued', 'log', 'actors', 'projections', 'caches', 'finished'] as const;
export type ErasureStep = (typeof STEPS)[number];

export interface Erasure {
  /** Also the `causedBy` of the erasure's own messages. */
  id: string;
  userId: string;
  /** The user's own actors. */
  actors: string[];
}

export async function requestErasure(sql: Sql, id: string, userId: string, now: number): Promise<void> {
  await sql.query('insert into hubbub.erasures (id, user_id, requested_at) values ($1, $2, $3)', [id, userId, now]);
}

export async function findErasure(sql: Sql, id: string) {
  const [row] = await sql.query<{ step: ErasureStep; problem: string | null; from: number; to: number | null }>(
    'select step, problem, requested_at as "from", finished_at as "to" from hubbub.erasures where id = $1',
    [id],
  );
  return row;
}

/** The oldest of those that can go on, and the oldest of those that have a problem. */
export function loadUnfinishedErasures(sql: Sql, soundCount: number, stuckCount: number): Promise<Erasure[]> {
  const oldest = (condition: string) =>
    `(select id, user_id as "userId", actors from hubbub.erasures where finished_at is null and ${condition})`;
  const inOrder = 'order by requested_at, id limit';
  return sql.query(
    `${oldest(`problem is null ${inOrder} $1`)} union all ${oldest(`problem is not null ${inOrder} $2`)}`,
    [soundCount, stuckCount],
  );
}

/** Without a step, it stays at the one that it has reached. */
export async function noteErasure(
  sql: Sql,
  id: string,
  step: ErasureStep | undefined,
  problem?: string,
): Promise<void> {
  await sql.query(
    `update hubbub.erasures set step = coalesce($2, step), problem = $3
     where id = $1 and finished_at is null and (step, problem) is distinct from (coalesce($2, step), $3)`,
    [id, step, problem && storableText(problem)],
  );
}

export const ownActorsWrite = (id: string, actors: readonly string[]): Statement => ({
  text: `update hubbub.erasures set actors = array(select distinct unnest(actors || $2::text[]))
    where id = $1 and finished_at is null`,
  params: [id, actors],
});

export async function finishErasure(db: Database, id: string, now: number): Promise<void> {
  await db.batch([
    {
      text: `update hubbub.erasures set user_id = null, actors = '{}', step = 'finished', problem = null, finished_at = $2
        where id = $1 and finished_at is null`,
      params: [id, now],
    },
    // That row named the user until now.
    { text: 'analyze hubbub.erasures' },
  ]);
}
