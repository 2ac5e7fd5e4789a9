// Loads an export into a new installation. Every step can be repeated, so a second run finishes a first.

import type { App } from '../../api/app.ts';
import { runAll } from '../../platform/database/bulk.ts';
import type { Database } from '../../platform/database/database.ts';
import type { Log, NewRecord } from '../../platform/log/log.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { TurnMarker } from '../../platform/workers/turn-marker.ts';
import { stepFill } from '../../projections/rebuild.ts';
import { decodeEnvelope } from '../../protocol/envelope.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { ensureLiveCopies, listCopies } from '../../store/copies.ts';
import { checkLog, installationStatements, loadInstallation } from '../../store/installation.ts';
import { engineMigrations, latestVersionOf, migrateWithin, prepareSchemas } from '../../store/migrate.ts';
import { repartition } from '../../store/repartition.ts';
import { beginRestore, claimTables, finishRestore, hasInstallation } from '../../store/restoring.ts';
import { type Header, readExport } from './export-file.ts';
import { loadTables } from './load-tables.ts';

const APPEND_BYTES = 2 ** 19;

/** Refuses, before anything is touched, an export that this release and config cannot hold. */
export function checkFits({ partitions, migrations, release }: Header, app: App, mayRepartition: boolean): void {
  if (partitions !== app.config.partitions && !mayRepartition) {
    throw new StartupError(
      `The export has ${partitions} partitions, but the config asks for ${app.config.partitions}.`,
      `Set "partitions" to ${partitions}, or add --repartition.`,
    );
  }
  for (const [name, version] of Object.entries(migrations)) {
    const set = [engineMigrations, ...app.migrations].find((other) => other.name === name);
    if (!set) throw new StartupError(`The export has tables of the feature "${name}".`, 'Add it to the config.');
    if (latestVersionOf(set) >= version) continue;
    throw new StartupError(
      `The export is too new: it is at migration ${version} of "${name}", and this code ends at ${latestVersionOf(set)}.`,
      `Restore it with the code that wrote it (Hubbub ${release}), or later code.`,
    );
  }
}

function keyOf(value: Buffer): string {
  try {
    return decodeEnvelope(value, 0).key;
  } catch {
    // It becomes a dead letter, as it would have in its first log.
    return '';
  }
}

/** Events that an earlier run appended too are repeats, which the processor drops. */
async function appendEvents(log: Log, path: string, { partitions }: Header): Promise<void> {
  let records: NewRecord[] = [];
  let bytes = 0;
  await readExport(path, async (lines) => {
    for (const line of lines) {
      if (typeof line === 'string' || !('event' in line)) continue;
      const value = Buffer.from(line.event, 'base64');
      const key = keyOf(value);
      const partition = partitions === log.partitionCount ? line.partition : partitionOf(key, log.partitionCount);
      records.push({ partition, key, value });
      bytes += value.length;
      if (bytes < APPEND_BYTES) continue;
      await log.append(records);
      [records, bytes] = [[], 0];
    }
  });
  await log.append(records);
}

async function fillProjections(db: Database, { projections, config }: App, report: (step: string) => void) {
  await ensureLiveCopies(db, [...projections.values()]);
  for (const copy of await listCopies(db)) {
    const projection = projections.get(copy.projection);
    if (!projection || !copy.scannedTo) continue;
    report(`Building the projection ${projection.name}`);
    const projecting = { projection, marker: new TurnMarker(), clock: Date.now, channelHistory: config.channelHistory };
    while ((await stepFill(db, projecting, copy.id)) === 'moved');
  }
}

export interface Restoring {
  path: string;
  header: Header;
  app: App;
  db: Database;
  /** Given when the log is Kafka. The table log can be opened only once its table exists. */
  kafka: Log | undefined;
  openTableLog(): Promise<Log>;
  report(step: string): void;
}

export async function restoreInto({ path, header, app, db, kafka, openTableLog, report }: Restoring): Promise<void> {
  if (kafka && !(await hasInstallation(db)) && (await kafka.ends()).some((end) => end > 0)) {
    throw new StartupError('The Kafka topic already holds events.', 'Set KAFKA_TOPIC to a new name.');
  }
  const loadedId = await beginRestore(db);
  if (loadedId !== undefined && loadedId !== header.id) {
    throw new StartupError(
      'This database holds an unfinished restore of another export.',
      'Finish that one, or use a new database or data folder.',
    );
  }
  const sets = [engineMigrations, ...app.migrations];
  const { partitions } = app.config;
  report('Loading the tables');
  await db.transaction(async (tx) => {
    await prepareSchemas(tx);
    await tx.script("set local idle_in_transaction_session_timeout = '1min'");
    if (loadedId) return migrateWithin(tx, sets);
    await claimTables(tx, header.id);
    await migrateWithin(tx, sets, header.migrations);
    await loadTables(tx, path);
    await migrateWithin(tx, sets);
    if (partitions !== header.partitions) await repartition(tx, header.partitions, partitions);
    await runAll(tx, installationStatements(partitions, kafka?.identity ?? 'table', header.idKey));
  });

  const log = kafka ?? (await openTableLog());
  checkLog(await loadInstallation(db), log.partitionCount, log.identity);
  report('Appending the events that were waiting');
  await appendEvents(log, path, header);
  await fillProjections(db, app, report);
  await finishRestore(db);
}
