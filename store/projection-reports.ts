// hubbub.projection_reports and hubbub.projection_versions: what nodes say about projections.
import type { Sql } from '../platform/database/database.ts';

const NOW = '(extract(epoch from clock_timestamp()) * 1000)::bigint';

/** How one live table differs from its rebuild. A changed row counts as one missing and one unexpected. */
export interface Drift {
  table: string;
  missingCount: number;
  unexpectedCount: number;
  missing: unknown[];
  unexpected: unknown[];
}

export async function reportError(sql: Sql, projection: string, error: string | null): Promise<void> {
  await sql.query(
    `insert into hubbub.projection_reports (projection, error) values ($1, $2)
     on conflict (projection) do update set error = excluded.error`,
    [projection, error],
  );
}

export async function reportDrift(sql: Sql, projection: string, copy: number, drift: readonly Drift[]): Promise<void> {
  await sql.query(
    `insert into hubbub.projection_reports (projection, verified_copy, drift, verified_at) values ($1, $2, $3::text::jsonb, ${NOW})
     on conflict (projection) do update
     set verified_copy = excluded.verified_copy, drift = excluded.drift, verified_at = excluded.verified_at`,
    [projection, copy, JSON.stringify(drift)],
  );
}

/** What a verification found was about the tables that are now gone. */
export async function reportRebuilt(sql: Sql, projection: string): Promise<void> {
  await sql.query(
    `insert into hubbub.projection_reports (projection, rebuilt_at) values ($1, ${NOW})
     on conflict (projection) do update set verified_copy = null, drift = null, verified_at = null, rebuilt_at = excluded.rebuilt_at`,
    [projection],
  );
}

/** Says that these versions are running. Gives the counts of all versions, which rise for as long as a node runs them. */
export function sendHeartbeats(sql: Sql, projections: readonly { name: string; version: number }[]) {
  return sql.query<{ projection: string; version: number; heartbeats: number }>(
    `with sent as (insert into hubbub.projection_versions as old
       select * from unnest($1::text[], $2::int[]) order by 1
       on conflict (projection, version) do update set heartbeats = old.heartbeats + 1)
     select * from hubbub.projection_versions`,
    [projections.map(({ name }) => name), projections.map(({ version }) => version)],
  );
}

/** A verification that found drift keeps some of the rows. */
export async function dropDriftSamples(db: Sql): Promise<void> {
  await db.query(
    `update hubbub.projection_reports set drift = (
       select jsonb_agg(found || '{"missing": [], "unexpected": []}') from jsonb_array_elements(drift) found)
     where drift <> '[]'`,
  );
}
