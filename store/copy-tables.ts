// The tables of a projection's copy: making, describing and moving them.

import { quoteName } from '../platform/database/columns.ts';
import type { Sql, Transaction } from '../platform/database/database.ts';
import { DefinitionError, toError } from '../platform/errors.ts';

/** Where a copy's tables are until it goes live. */
export const schemaOf = (copy: number): string => `hubbub_copy_${copy}`;

/** Points the rest of the transaction's unqualified names at a copy that is not live, or at the live tables. */
export async function useCopy(tx: Sql, copy?: number): Promise<void> {
  await tx.query(`set local search_path = ${copy === undefined ? '' : `${schemaOf(copy)}, `}hubbub_app, public`);
}

export async function moveTablesLive(
  tx: Transaction,
  { id, tables }: { id: number; tables: readonly string[] },
): Promise<void> {
  const moves = tables.map((table) => `alter table ${schemaOf(id)}.${quoteName(table)} set schema hubbub_app;`);
  await tx.script(`${moves.join('')} drop schema ${schemaOf(id)}`);
}

/** In the copy's own schema. Gives their names. */
export async function createTables(tx: Transaction, projection: { name: string; tables: string }, copy: number) {
  await tx.script(`create schema ${schemaOf(copy)}`);
  await useCopy(tx, copy);
  await explainingMistakes(projection.name, tx.script(projection.tables));
  const made = await tx.query<{ name: string }>(
    "select relname::text as name from pg_class where relnamespace = $1::text::regnamespace and relkind in ('r', 'p')",
    [schemaOf(copy)],
  );
  return made.map(({ name }) => name);
}

export async function explainingMistakes(projection: string, creating: Promise<void>): Promise<void> {
  try {
    await creating;
  } catch (error) {
    // Any other class of error is the database's trouble, and not the definition's.
    if (!/^(0A|22|23|2B|3F|42)/.test((error as { code?: string }).code ?? '')) throw error;
    const problem = `its tables cannot be created (${toError(error).message})`;
    throw new DefinitionError(
      `Projection "${projection}"`,
      problem,
      'Correct the SQL, and use names that no other projection has.',
    );
  }
}

/** The columns and unique keys of tables, which is what writes and queries depend on. */
export async function describeTables(sql: Sql, schema: string, tables: readonly string[]): Promise<string[]> {
  const parts = await sql.query<{ part: string }>(
    `with own as (select oid, relname from pg_class
       where relnamespace = $1::text::regnamespace and relname = any($2::text[]) and not relispartition)
     select concat(relname, '.', attname, ' ', format_type(atttypid, atttypmod),
       case when attnotnull then ' not null' end, case when atthasdef then ' with a default' end) as part
     from own join pg_attribute on attrelid = own.oid where attnum > 0 and not attisdropped
     union select concat('the key ', relname, ' (', (
       select string_agg(pg_get_indexdef(indexrelid, place, true), ', ' order by place)
       from generate_series(1, indnkeyatts::int) place), ')')
     from own join pg_index on indrelid = own.oid where indisunique order by 1`,
    [schema, tables],
  );
  return parts.map(({ part }) => part);
}
