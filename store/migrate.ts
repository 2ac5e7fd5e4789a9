import { readdirSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import Postgrator from 'postgrator';
import { quoteName } from '../platform/database/columns.ts';
import type { Database, Sql, Transaction } from '../platform/database/database.ts';
import { StartupError } from '../platform/startup-error.ts';

export interface MigrationSet {
  /** Names the set's version table, so it must never change. */
  name: string;
  /** Holds files such as 001.do.tables.sql. */
  folder: string | URL;
}

export const engineMigrations: MigrationSet = { name: 'engine', folder: new URL('./migrations', import.meta.url) };

const setName = /^[a-z][a-z0-9_-]{0,49}$/;
const fileName = /^0*[1-9]\d*\.do(\.[\w-]+)?\.sql$/;
const breakingMark = /^\s*--\s*breaks older releases/i;
const insufficientPrivilege = '42501';

// CREATE SCHEMA IF NOT EXISTS would need the right to create one even where an operator has made both.
const prepare = `
  set local statement_timeout = 0;
  set local lock_timeout = 0;
  select pg_advisory_xact_lock(hashtext('hubbub'), hashtext('migrations'));
  do $$ begin
    if to_regnamespace('hubbub') is null then create schema hubbub; end if;
    if to_regnamespace('hubbub_app') is null then create schema hubbub_app; end if;
  end $$;
  create table if not exists hubbub.breaking_migrations (set_name text, version bigint, primary key (set_name, version))`;

/**
 * Brings every set up to date, all or nothing. A schema that is newer than this release is left alone, unless one
 * of its migrations began with the line `-- breaks older releases`.
 */
export function migrate(db: Database, sets: readonly MigrationSet[]): Promise<void> {
  return db.transaction(async (tx) => {
    await prepareSchemas(tx);
    await refuseIfRestoring(tx);
    await migrateWithin(tx, sets);
  });
}

/** Also keeps other migrations and restores out until the transaction ends. */
export function prepareSchemas(tx: Transaction): Promise<void> {
  return tx.script(prepare).catch(explainPrivilege);
}

export async function refuseIfRestoring(sql: Sql): Promise<void> {
  if ((await sql.query("select where to_regclass('hubbub.restoring') is not null")).length === 0) return;
  throw new StartupError('A restore into this database has not finished.', 'Run the same `hubbub restore` again.');
}

/** After `prepareSchemas`. With `versions`, it takes only the sets named there, and only that far. */
export async function migrateWithin(
  tx: Transaction,
  sets: readonly MigrationSet[],
  versions?: Record<string, number>,
): Promise<void> {
  for (const [index, { name }] of sets.entries()) {
    if (!setName.test(name) || sets.findIndex((other) => other.name === name) !== index) {
      throw new StartupError(
        `"${name}" cannot name a set of migrations.`,
        'Give each set its own name of up to 50 lower-case letters, digits, - and _, starting with a letter.',
      );
    }
  }
  for (const set of sets.filter(({ name }) => !versions || Object.hasOwn(versions, name))) {
    await migrateSet(tx, set, versions?.[set.name]).catch(explainPrivilege);
  }
}

function explainPrivilege(error: Error & { code?: string }): never {
  if (error.code !== insufficientPrivilege) throw error;
  throw new StartupError(
    `The user in DATABASE_URL may not set up Hubbub's tables (${error.message}).`,
    'Make it the owner of the schemas hubbub and hubbub_app, and of all that is in them.',
  );
}

/** How far this database has come in each set that it has ever run. */
export async function loadMigrationVersions(sql: Sql): Promise<Record<string, number>> {
  const tables = await sql.query<{ name: string }>(
    "select tablename as name from pg_tables where schemaname = 'hubbub' and starts_with(tablename, 'migrations_')",
  );
  const versions: Record<string, number> = {};
  for (const { name } of tables) {
    const [row] = await sql.query<{ version: number }>(`select max(version) as version from hubbub.${quoteName(name)}`);
    versions[name.slice('migrations_'.length)] = row?.version ?? 0;
  }
  return versions;
}

export function latestVersionOf(set: MigrationSet): number {
  return Math.max(...listFiles(set).files.map((file) => Number.parseInt(file, 10)));
}

async function migrateSet(tx: Transaction, set: MigrationSet, upTo?: number): Promise<void> {
  const postgrator = new Postgrator({
    driver: 'pg',
    schemaTable: `hubbub.migrations_${set.name}`,
    migrationPattern: filePattern(set),
    // A checkout with other line endings has the same checksums.
    newline: 'LF',
    execQuery: async (text) => ({ rows: await tx.query(text) }),
    execSqlScript: (text) => tx.script(text.replace(/^\uFEFF/, '')),
  });
  if ((await postgrator.getMigrations()).length === 0) {
    throw new StartupError(
      `The migrations of "${set.name}" cannot be listed in ${set.folder}.`,
      'Move them to a path without backslashes or braces.',
    );
  }
  await refuseIfTooOld(tx, set, await postgrator.getMaxVersion());

  let running: Postgrator.Migration | undefined;
  postgrator.on('migration-started', (migration) => {
    running = migration;
  });
  const applied = await postgrator.migrate(upTo?.toString()).catch((error: Error) => {
    if (error.message.startsWith('MD5 checksum failed')) {
      throw new StartupError(
        `A migration of "${set.name}" was edited after this database ran it (${error.message}).`,
        'Restore the file, and make the change in a new migration.',
      );
    }
    if (running) error.message = `Migration ${running.filename} failed: ${error.message}`;
    throw error;
  });
  for (const { version } of applied.filter((migration) => breakingMark.test(migration.getSql()))) {
    await tx.query('insert into hubbub.breaking_migrations values ($1, $2)', [set.name, version]);
  }
}

async function refuseIfTooOld(tx: Transaction, set: MigrationSet, knownVersion: number): Promise<void> {
  const [breaking] = await tx.query<{ version: number }>(
    'select version from hubbub.breaking_migrations where set_name = $1 and version > $2 order by version desc',
    [set.name, knownVersion],
  );
  if (!breaking) return;
  throw new StartupError(
    `This release is too old for the database: migration ${breaking.version} of "${set.name}" breaks older releases, ` +
      `and this one ends at ${knownVersion}.`,
    'Run the release that migrated the database or a later one, or restore a backup from before it.',
  );
}

/** Postgrator passes over a missing folder and a misnamed file without a word, so both are checked here. */
function listFiles(set: MigrationSet): { folder: string; files: string[] } {
  const folder = resolve(set.folder instanceof URL ? fileURLToPath(set.folder) : set.folder);
  const remedy = 'Name each file like 001.do.tables.sql, counting from 1.';
  let files: string[];
  try {
    files = readdirSync(folder).filter((file) => /^[^.].*\.sql$/i.test(file));
  } catch (error) {
    throw new StartupError(
      `Cannot read the migrations of "${set.name}" (${(error as Error).message}).`,
      'Correct the folder.',
    );
  }
  if (files.length === 0) throw new StartupError(`${folder} holds no migrations for "${set.name}".`, remedy);
  const misnamed = files.find((file) => !fileName.test(file));
  if (misnamed) throw new StartupError(`${resolve(folder, misnamed)} is not named like a migration.`, remedy);
  return { folder, files };
}

function filePattern(set: MigrationSet): string {
  const { folder } = listFiles(set);
  const parts = folder.split(sep).map((part) => part.replace(/[\\*?[\]()!+@{},]/g, '\\$&'));
  return `${parts.join('/')}/*.sql`;
}
