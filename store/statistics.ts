// The planner keeps samples of each column, which anyone who may read the table can read in pg_stats.
import type { Database, Statement } from '../platform/database/database.ts';

const LOCK_NOT_AVAILABLE = '55P03';
/** What Postgres answers for a column that a view, a policy or a generated column depends on. */
const CANNOT_RETYPE = ['0A000', '42P16'];

const OWN_TABLES = `select c.oid, relname, nspname, reltuples from pg_class c join pg_namespace n on n.oid = relnamespace
  where nspname ~ '^hubbub(_app|_copy_\\d+)?$' and relkind in ('r', 'p', 'm') and pg_has_role(relowner, 'usage')`;

/** Giving a column the type that it has drops its samples, and is the only way for a table's owner to do so. */
const STALE_COLUMNS = `select format('alter table %s alter %I type %s %s, alter %I set storage %s',
    own.oid::regclass, a.attname, format_type(atttypid, atttypmod),
    case when attcollation <> 0 then 'collate ' || attcollation::regcollation end, a.attname,
    case attstorage when 'p' then 'plain' when 'e' then 'external' when 'm' then 'main' else 'extended' end) as text
  from (${OWN_TABLES}) own join pg_stats s on (schemaname, tablename) = (nspname, relname)
    join pg_attribute a on attrelid = own.oid and a.attname = s.attname
  where reltuples = 0 and (attlen < 0 or atttypid = 'uuid'::regtype)`;

/**
 * Replaces the samples in all of Hubbub's tables with ones of the rows that are there now. Gives false if a table was
 * in use, and it must be tried again.
 */
export async function resampleTables(db: Database): Promise<boolean> {
  const tables = await db.query<Statement>(
    `select format('analyze %s', oid::regclass) as text from (${OWN_TABLES}) own
     where reltuples >= 0 or pg_relation_size(oid) > 0`,
  );
  for (const statement of tables)
    await db.transaction((tx) => tx.script(`set local statement_timeout = 0; ${statement.text}`));
  // ANALYZE leaves the old samples of a table that is now empty.
  for (const statement of await db.query<Statement>(STALE_COLUMNS)) {
    try {
      await db.batch([{ text: "set local lock_timeout = '200ms'" }, statement]);
    } catch (error) {
      const { code = '' } = error as { code?: string };
      if (code === LOCK_NOT_AVAILABLE) return false;
      if (!CANNOT_RETYPE.includes(code)) throw error;
    }
  }
  return true;
}
