import { openDatabase, openLog } from '../../node/backends.ts';
import { adopt, planAdoption } from '../../operations/backups/adopt-log.ts';
import { readEnvironment } from '../../platform/settings/environment.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { loadInstallation } from '../../store/installation.ts';
import { whileOpen } from '../offline.ts';

export function adoptLog({ yes }: { yes?: boolean }): Promise<void> {
  return whileOpen(readEnvironment(process.env), async (opening) => {
    const { db } = await openDatabase(opening);
    const log = await openLog(opening, db, (await loadInstallation(db)).partitionCount);
    const { isSameLog, moves } = await planAdoption(db, log);
    if (isSameLog && moves.length === 0) return console.log('The database already fits this log.');
    for (const { partition, from, to } of moves) console.log(`Partition ${partition}: from offset ${from} to ${to}`);
    if (!yes) {
      throw new StartupError(
        `Going on with the log "${log.identity}" gives up any accepted event that it lacks and that was not applied.`,
        'Stop every node, and run this again with --yes.',
      );
    }
    await adopt(db, log, moves);
    console.log(`The database now follows the log "${log.identity}". Hubbub can be started.`);
  });
}
