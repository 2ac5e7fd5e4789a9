import { openDatabase, openLog } from '../../node/backends.ts';
import { findConfig, loadApp } from '../../node/load-app.ts';
import { readExport } from '../../operations/backups/export-file.ts';
import { checkFits, restoreInto } from '../../operations/backups/restore.ts';
import { readEnvironment } from '../../platform/settings/environment.ts';
import { whileOpen } from '../offline.ts';

export async function restore(path: string, { repartition = false } = {}): Promise<void> {
  const environment = readEnvironment(process.env);
  const header = await readExport(path);
  const app = await loadApp(findConfig(environment.configPath));
  checkFits(header, app, repartition);
  await whileOpen(environment, async (opening) => {
    const { db } = await openDatabase(opening);
    const open = () => openLog(opening, db, app.config.partitions);
    const kafka = environment.kafka && (await open());
    await restoreInto({ path, header, app, db, kafka, openTableLog: open, report: console.error });
  });
  console.log(`Restored ${header.rowCount} rows and ${header.eventCount} waiting events. Hubbub can now be started.`);
}
