import { randomBytes } from 'node:crypto';
import type { Database, Sql, Statement } from '../platform/database/database.ts';
import { StartupError } from '../platform/startup-error.ts';

const UNDEFINED_TABLE = '42P01';

export interface Installation {
  /** Keeps the Redis keys of different databases apart. */
  id: string;
  /** Ids are derived under this key. It never changes, so token secrets can. */
  idKey: string;
}

interface InstallationRow extends Installation {
  partitionCount: number;
  logIdentity: string;
}

/** They change nothing in a database that is already tied to a log. */
export function installationStatements(
  partitionCount: number,
  logIdentity: string,
  idKey = randomBytes(24).toString('base64url'),
): Statement[] {
  return [
    {
      text: 'insert into hubbub.installation values (true, $1, $2, $3, $4) on conflict do nothing',
      params: [randomBytes(6).toString('hex'), idKey, partitionCount, logIdentity],
    },
    {
      text: `insert into hubbub.partitions (partition)
        select generate_series(0, partition_count - 1) from hubbub.installation on conflict do nothing`,
    },
  ];
}

export async function loadInstallation(sql: Sql): Promise<InstallationRow> {
  const [stored] = await sql
    .query<InstallationRow>(
      `select id, id_key as "idKey", partition_count as "partitionCount", log_identity as "logIdentity"
       from hubbub.installation`,
    )
    .catch((error) => (error.code === UNDEFINED_TABLE ? [] : Promise.reject(error)));
  if (stored) return stored;
  throw new StartupError('Hubbub has never run on this database.', 'Check DATABASE_URL or HUBBUB_DATA_DIR.');
}

export function checkLog(stored: InstallationRow, partitionCount: number, logIdentity: string): void {
  if (stored.partitionCount !== partitionCount) {
    throw new StartupError(
      `This database has ${stored.partitionCount} partitions, but the config asks for ${partitionCount}.`,
      `Set "partitions" to ${stored.partitionCount}, or export it and run \`hubbub restore --repartition\` on a new one.`,
    );
  }
  if (stored.logIdentity !== logIdentity) {
    throw new StartupError(
      `This database's offsets belong to the log "${stored.logIdentity}", but this node would read "${logIdentity}".`,
      'Set KAFKA_BROKERS and KAFKA_TOPIC as they were (unset, for the log "table"). If that topic is gone, run `hubbub adopt-log`.',
    );
  }
}

/** Ties a new database to this log, and refuses one that belongs to another. */
export async function claimInstallation(
  db: Database,
  partitionCount: number,
  logIdentity: string,
): Promise<Installation> {
  await db.batch(installationStatements(partitionCount, logIdentity));
  const stored = await loadInstallation(db);
  checkLog(stored, partitionCount, logIdentity);
  return { id: stored.id, idKey: stored.idKey };
}

/** Ties the database to another log, or to other offsets in the same. */
export async function moveToLog(db: Database, identity: string, moves: readonly { partition: number; to: number }[]) {
  await db.batch([
    { text: 'update hubbub.installation set log_identity = $1', params: [identity] },
    // The records before the new offsets are others.
    { text: 'update hubbub.partitions set last_record_at = null' },
    ...moves.map(({ partition, to }) => ({
      text: 'update hubbub.partitions set next_offset = $2 where partition = $1',
      params: [partition, to],
    })),
  ]);
}
