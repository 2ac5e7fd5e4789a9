// hubbub.restoring: it exists while a restore is unfinished, and names the export once its tables are loaded.
import type { Database, Sql } from '../platform/database/database.ts';
import { StartupError } from '../platform/startup-error.ts';
import { loadMigrationVersions, prepareSchemas } from './migrate.ts';

const notEmpty = () =>
  new StartupError(
    'Hubbub has already used this database, and a restore replaces nothing.',
    'Set DATABASE_URL to a new database, or HUBBUB_DATA_DIR to a new folder.',
  );

const exists = async (sql: Sql, table: string) =>
  (await sql.query('select where to_regclass($1) is not null', [table])).length > 0;

/** From here on no node starts. Gives the id of the export whose tables an earlier run loaded, if any did. */
export function beginRestore(db: Database): Promise<string | undefined> {
  return db.transaction(async (tx) => {
    await prepareSchemas(tx);
    if (await exists(tx, 'hubbub.restoring')) {
      return (await tx.query<{ id: string }>('select id from hubbub.restoring'))[0]?.id;
    }
    if (Object.keys(await loadMigrationVersions(tx)).length > 0) throw notEmpty();
    await tx.script('create table hubbub.restoring (id text not null)');
    return undefined;
  });
}

export const hasInstallation = (sql: Sql): Promise<boolean> => exists(sql, 'hubbub.installation');

/** Call it in the transaction that loads them, so that of two restores only one does. */
export async function claimTables(tx: Sql, exportId: string): Promise<void> {
  if ((await tx.query('select from hubbub.restoring')).length > 0) throw notEmpty();
  await tx.query('insert into hubbub.restoring values ($1)', [exportId]);
}

export async function finishRestore(sql: Sql): Promise<void> {
  await sql.query('drop table hubbub.restoring');
}
