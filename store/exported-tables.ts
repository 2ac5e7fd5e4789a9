// Which tables an export holds, as the database's own catalogue describes them.
import { quoteName } from '../platform/database/columns.ts';
import type { Sql } from '../platform/database/database.ts';

/** Tables that belong to one installation or its log, or that a restore makes again. All others are exported. */
const LEFT_OUT = [
  'installation',
  'partitions',
  'log',
  'changes',
  'followed_sources',
  'frames',
  'projection_copies',
  'projection_positions',
  'projection_reports',
  'projection_versions',
  'breaking_migrations',
  'restoring',
];

export interface Table {
  oid: number;
  schema: string;
  table: string;
  columns: string[];
  types: string[];
}

export const qualified = (schema: string, name: string): string => `${quoteName(schema)}.${quoteName(name)}`;

const IS_EXPORTED = `case nspname
  when 'hubbub' then c.relname <> all($1::text[]) and not starts_with(c.relname, 'migrations_')
  when 'hubbub_app' then not exists (select from hubbub.projection_copies where live and c.relname = any(tables)) end`;

export function listTables(sql: Sql): Promise<Table[]> {
  return sql.query(
    `select c.oid::bigint, nspname as schema, relname as table, array_agg(attname::text order by attnum) as columns,
       array_agg(format_type(atttypid, atttypmod) order by attnum) as types
     from pg_class c join pg_namespace n on n.oid = relnamespace join pg_attribute on attrelid = c.oid
     where relkind in ('r', 'p') and not relispartition and attnum > 0 and not attisdropped and attgenerated = ''
       and ${IS_EXPORTED}
     group by 1, 2, 3 order by 2, 3`,
    [LEFT_OUT],
  );
}

/** Those that have been used, and that belong to an exported table or to none. */
export function listSequences(sql: Sql): Promise<{ schema: string; sequence: string; value: string }[]> {
  return sql.query(
    `select nspname as schema, s.relname as sequence, pg_sequence_last_value(s.oid)::text as value
     from pg_class s join pg_namespace n on n.oid = s.relnamespace
       left join pg_depend on classid = 'pg_class'::regclass and objid = s.oid and deptype in ('a', 'i')
       join pg_class c on c.oid = coalesce(refobjid, s.oid)
     where case when s.relkind = 'S' and ${IS_EXPORTED} then pg_sequence_last_value(s.oid) is not null end
     order by 1, 2`,
    [LEFT_OUT],
  );
}
