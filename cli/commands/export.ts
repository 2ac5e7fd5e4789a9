import { type FileHandle, writeFile } from 'node:fs/promises';
import { openDatabase, openLog } from '../../node/backends.ts';
import { dump } from '../../operations/backups/dump.ts';
import { readExport } from '../../operations/backups/export-file.ts';
import { FolderInUse, hasDatabase } from '../../platform/database/embedded/folder.ts';
import { readEnvironment } from '../../platform/settings/environment.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { checkLog, loadInstallation } from '../../store/installation.ts';
import { refuseIfRestoring } from '../../store/migrate.ts';
import { callAdmin } from '../admin-client.ts';
import { whileOpen } from '../offline.ts';
import { writePrivateFile } from '../private-file.ts';

function dumpDirectly(file: FileHandle): Promise<void> {
  const environment = readEnvironment(process.env);
  if (!environment.databaseUrl && !hasDatabase(environment.dataDir)) {
    throw new StartupError(
      `There is no database in ${environment.dataDir}.`,
      'Run this in the folder where Hubbub was started, or set HUBBUB_DATA_DIR, DATABASE_URL or HUBBUB_URL.',
    );
  }
  return whileOpen(environment, async (opening) => {
    const { db } = await openDatabase(opening, { onlyReads: true });
    await refuseIfRestoring(db);
    const installation = await loadInstallation(db);
    const log = await openLog(opening, db, installation.partitionCount);
    checkLog(installation, log.partitionCount, log.identity);
    await dump(db, log, file);
  });
}

function download(file: FileHandle): Promise<void> {
  return callAdmin('export', undefined, (bytes) =>
    writeFile(file, bytes).catch((error) => {
      if (error.code !== 'ECONNRESET') throw error;
      throw new StartupError('The connection to Hubbub broke during the export.', 'Export again.');
    }),
  );
}

export async function exportAll(path: string): Promise<void> {
  const { rowCount, eventCount } = await writePrivateFile(path, async (file, draftPath) => {
    if (process.env.HUBBUB_URL) await download(file);
    else
      await dumpDirectly(file).catch((error) =>
        error instanceof FolderInUse ? download(file) : Promise.reject(error),
      );
    return readExport(draftPath, undefined, 'The export');
  });
  console.log(`Exported ${rowCount} rows and ${eventCount} waiting events to ${path}.`);
}
