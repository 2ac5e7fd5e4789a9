// Puts an export's rows into tables that are at the export's own versions.

import { quoteName } from '../../platform/database/columns.ts';
import type { Transaction } from '../../platform/database/database.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { analyseEntries } from '../../store/entry-scans.ts';
import { listTables, qualified, type Table } from '../../store/exported-tables.ts';
import { readExport, type TableLine } from './export-file.ts';

const INSERT_BYTES = 2 ** 20;

function insertInto(tables: readonly Table[], { schema, table, columns }: TableLine): string {
  const found = tables.find((other) => other.schema === schema && other.table === table);
  const values = columns.map((column, index) => {
    const type = found?.types[found.columns.indexOf(column)];
    if (type) return `(given->>${index})::${type}`;
    throw new StartupError(
      `The export holds ${qualified(schema, table)}.${quoteName(column)}, which no migration of this config creates.`,
      'Restore with the config that it was exported under, or create it in the new database first.',
    );
  });
  return `insert into ${qualified(schema, table)} (${columns.map(quoteName).join(', ')}) overriding system value
    select ${values.join(', ')} from jsonb_array_elements($1::text::jsonb) as given`;
}

/** Rows come in any order and are complete, so foreign keys and triggers stand aside. Gives what puts them back. */
async function suspendRules(tx: Transaction, tables: readonly Table[]): Promise<string> {
  const rules = await tx.query<{ suspend: string; resume: string }>(
    `select format('alter table %s drop constraint %I;', conrelid::regclass, conname) as suspend,
       format('alter table %s add constraint %I %s;', conrelid::regclass, conname, pg_get_constraintdef(oid)) as resume
     from pg_constraint where contype = 'f' and conparentid = 0 and conrelid::bigint = any($1::bigint[])
     union all
     select format('alter table %s disable trigger %I;', tgrelid::regclass, tgname),
       format('alter table %s enable trigger %I;', tgrelid::regclass, tgname)
     from pg_trigger where not tgisinternal and tgenabled = 'O' and tgrelid::bigint = any($1::bigint[])`,
    [tables.map(({ oid }) => oid)],
  );
  await tx.script(rules.map(({ suspend }) => suspend).join(''));
  return rules.map(({ resume }) => resume).join('');
}

export async function loadTables(tx: Transaction, path: string): Promise<void> {
  const tables = await listTables(tx);
  const resumeRules = await suspendRules(tx, tables);
  let insert = '';
  let rows: string[] = [];
  let bytes = 0;
  async function flush() {
    if (rows.length > 0) await tx.query(insert, [`[${rows.join(',')}]`]);
    [rows, bytes] = [[], 0];
  }

  await readExport(path, async (lines) => {
    for (const line of lines) {
      if (typeof line === 'string') {
        rows.push(line);
        bytes += line.length;
        if (bytes >= INSERT_BYTES) await flush();
      } else if ('table' in line) {
        await flush();
        insert = insertInto(tables, line);
        // A migration may have put rows there, which the export has as they were later.
        await tx.query(`delete from ${qualified(line.schema, line.table)}`);
      } else if ('sequence' in line) {
        const name = qualified(line.schema, line.sequence);
        await tx.query('select setval($1::text::regclass, $2::text::bigint)', [name, line.value]);
      }
    }
    // The embedded database ends a transaction that stays silent while a long run of events goes by.
    if (lines.some((line) => typeof line !== 'string')) await tx.query('select');
  });
  await flush();
  await tx.script(resumeRules);
  await analyseEntries(tx);
}
