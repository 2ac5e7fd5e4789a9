import type { Sql } from '../platform/database/database.ts';

/** Whether this many effects and parked messages wait for any one of these actor types. It counts no further. */
export async function hasWaitingWork(sql: Sql, actorTypes: readonly string[], count: number): Promise<boolean> {
  if (actorTypes.length === 0) return false;
  const full = await sql.query(
    `select from unnest($1::text[]) as type where exists (
       select from hubbub.effects where name >= type || '.' and name < type || '/'
       union all select from hubbub.parked where actor >= type || '/' and actor < type || '0' offset $2::int - 1)`,
    [actorTypes, count],
  );
  return full.length > 0;
}
