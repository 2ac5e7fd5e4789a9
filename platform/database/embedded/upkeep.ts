import type { Sql } from '../database.ts';

export const upkeepIntervalMs = 5000;

/** Bounds both the disk that the write-ahead log takes and the time that recovery does. */
const checkpointIsDue = `
  select from pg_control_checkpoint(), pg_wal_lsn_diff(pg_current_wal_insert_lsn(), redo_lsn) as written_bytes
  where written_bytes > 64 * 1024 * 1024 
    or (written_bytes > 1024 and checkpoint_time not between now() - interval '5 minutes' and now())`;

/** Close to autovacuum's default thresholds. TOAST tables count apart, since a few dead rows can hold megabytes. */
const tablesInNeed = `
  select * from (
    select relid::regclass::text as name,
           n_dead_tup > 200 + 0.2 * reltuples or n_ins_since_vacuum > 1000 + 0.2 * reltuples
             or age(relfrozenxid) > 200000000 as vacuum,
           n_mod_since_analyze > 200 + 0.1 * reltuples and schemaname not in ('pg_catalog', 'pg_toast') as analyze
    from pg_stat_all_tables join pg_class on oid = relid
    where relkind in ('r', 'm', 't') and relpersistence <> 't'
  ) as tables where tables.vacuum or tables.analyze`;

/** PGlite has no autovacuum and no checkpointer. Each step is a statement of its own, so others get turns between. */
export async function keepUp(db: Sql): Promise<void> {
  await db.query('select pg_stat_force_next_flush()');
  for (const table of await db.query<{ name: string; vacuum: boolean; analyze: boolean }>(tablesInNeed)) {
    if (table.vacuum) await db.query(`vacuum ${table.name}`);
    if (table.analyze) await db.query(`analyze ${table.name}`);
  }
  if ((await db.query(checkpointIsDue)).length > 0) await db.query('checkpoint');
}
