import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pino } from 'pino';
import { beforeAll, beforeEach, onTestFinished } from 'vitest';
import { startEmbedded } from '../../dist/platform/database/embedded/embedded.js';
import { createDatabase, runSql, services } from '../../loadtest/lab/services.ts';
import type { Database } from '../../platform/database/database.ts';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { openPostgres } from '../../platform/database/postgres.ts';

export const silentLogger = pino({ level: 'silent' });

/** A logger that keeps what it is told. */
export function recordingLogger() {
  const lines: { level: number; msg: string }[] = [];
  return { lines, logger: pino({}, { write: (line) => lines.push(JSON.parse(line)) }) };
}

export { createDatabase };

/** Runs one statement on the shared Postgres, outside any test's database. */
export const administer = (text: string) => runSql(services.databaseUrl, text);

/** Puts an empty embedded database in the folder that `startEmbedded` will get, which spares it a first start. */
export async function seedEmbedded(folder: string) {
  const modules = fileURLToPath(new URL('../../node_modules', import.meta.url));
  const { version } = JSON.parse(readFileSync(join(modules, '@electric-sql/pglite/package.json'), 'utf8'));
  const template = join(modules, '.cache', `hubbub-embedded-${version}`);
  if (!existsSync(template)) {
    mkdirSync(join(modules, '.cache'), { recursive: true });
    const draft = mkdtempSync(`${template}-`);
    await (await startEmbedded(draft, silentLogger)).close();
    try {
      renameSync(draft, template);
    } catch (error) {
      // Another test file may have got there first.
      if (!existsSync(template)) throw error;
      rmSync(draft, { recursive: true });
    }
  }
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  cpSync(template, folder, { recursive: true });
}

/** A new folder that is removed when the running test ends. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** One database for all the tests of a file, emptied before each: Postgres in cluster mode, otherwise in memory. */
export function useEmptyDatabase() {
  const current = {} as { db: Database };
  beforeAll(async () => {
    const created = process.env.TEST_MODE === 'cluster' ? await createDatabase() : undefined;
    current.db = created ? openPostgres(created.url, { logger: silentLogger }) : await openInMemory();
    return async () => {
      await current.db.close();
      await created?.drop();
    };
  });
  beforeEach(async () => {
    await current.db.query('drop schema if exists hubbub, hubbub_app cascade');
  });
  return current;
}
