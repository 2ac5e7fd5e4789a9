import { randomBytes } from 'node:crypto';
import type { Database, Sql } from '../database/database.ts';
import { StartupError } from '../startup-error.ts';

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

/** Ties a new database to this log, and refuses one that belongs to another. */
export async function claimInstallation(
  db: Database,
  partitionCount: number,
  logIdentity: string,
): Promise<Installation> {
  const [, , rows] = await db.batch([
    {
      text: 'insert into hubbub.installation values (true, $1, $2, $3, $4) on conflict do nothing',
      params: [randomBytes(6).toString('hex'), randomBytes(24).toString('base64url'), partitionCount, logIdentity],
    },
    {
      text: `insert into hubbub.partitions (partition)
        select generate_series(0, partition_count - 1) from hubbub.installation on conflict do nothing`,
    },
    {
      text: `select id, id_key as "idKey", partition_count as "partitionCount", log_identity as "logIdentity"
        from hubbub.installation`,
    },
  ]);
  const stored = rows?.[0] as unknown as InstallationRow;
  if (stored.partitionCount !== partitionCount) {
    throw new StartupError(
      `This database has ${stored.partitionCount} partitions, but the config asks for ${partitionCount}.`,
      `Set "partitions" to ${stored.partitionCount}, or use a new database.`,
    );
  }
  if (stored.logIdentity !== logIdentity) {
    throw new StartupError(
      `This database's offsets belong to the log "${stored.logIdentity}", but this node would read "${logIdentity}".`,
      'Set KAFKA_BROKERS and KAFKA_TOPIC as they were (unset, for the log "table"), or use a new database.',
    );
  }
  return { id: stored.id, idKey: stored.idKey };
}

export interface PartitionPosition {
  partition: number;
  commitNumber: number;
  nextOffset: number;
}

/** Every partition, in order. */
export function loadPositions(sql: Sql): Promise<PartitionPosition[]> {
  return sql.query(
    `select partition, commit_number as "commitNumber", next_offset as "nextOffset"
     from hubbub.partitions order by partition`,
  );
}
