// Writes an export from one snapshot.

import { createHash, randomUUID } from 'node:crypto';
import { type FileHandle, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { quoteName } from '../../platform/database/columns.ts';
import type { Database, Sql } from '../../platform/database/database.ts';
import type { Log } from '../../platform/log/log.ts';
import { VERSION } from '../../platform/version.ts';
import { listSequences, listTables, qualified, type Table } from '../../store/exported-tables.ts';
import { loadInstallation } from '../../store/installation.ts';
import { loadMigrationVersions } from '../../store/migrate.ts';
import { loadLogPositions } from '../../store/partitions.ts';
import { type EventLine, FORMAT, type Header, type TableLine, type Trailer } from './export-file.ts';

const FETCH_BYTES = 2 * 2 ** 20;
const MAX_FETCH_ROWS = 2000;

/** Every type goes as its text, which Postgres reads back exactly. */
async function* readRows(tx: Sql, { schema, table, columns }: Table): AsyncGenerator<string[]> {
  const texts = columns.map((column) => `${quoteName(column)}::text`).join(', ');
  await tx.query(
    `declare dumped no scroll cursor for select to_json(array[${texts}])::text as line from ${qualified(schema, table)}`,
  );
  for (let count = 4; ; ) {
    const lines = (await tx.query<{ line: string }>(`fetch ${count} from dumped`)).map(({ line }) => line);
    if (lines.length === 0) break;
    yield lines;
    const bytes = lines.reduce((sum, line) => sum + line.length, 0);
    count = Math.ceil(Math.min(MAX_FETCH_ROWS, 4 * count, (count * FETCH_BYTES) / bytes));
  }
  await tx.query('close dumped');
}

async function describe(tx: Sql): Promise<Header> {
  const { partitionCount, idKey } = await loadInstallation(tx);
  return {
    hubbubExport: FORMAT,
    id: randomUUID(),
    release: VERSION,
    createdAt: new Date().toISOString(),
    partitions: partitionCount,
    idKey,
    migrations: await loadMigrationVersions(tx),
  };
}

async function* exportText(tx: Sql, log: Log): AsyncGenerator<string> {
  const hash = createHash('sha256');
  const counts = { rowCount: 0, eventCount: 0 };
  const text = (lines: (string | object)[]) => {
    const joined = lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');
    hash.update(joined);
    return joined;
  };

  yield text([await describe(tx)]);
  for (const found of await listTables(tx)) {
    const { schema, table, columns } = found;
    yield text([{ schema, table, columns } satisfies TableLine]);
    for await (const rows of readRows(tx, found)) {
      counts.rowCount += rows.length;
      yield text(rows);
    }
  }
  yield text(await listSequences(tx));
  const positions = await loadLogPositions(tx);
  const offsets = positions.map(({ nextOffset }) => nextOffset);
  const timesBefore = positions.map(({ lastRecordAt }) => lastRecordAt);
  for await (const { partition, records } of log.readFrom(offsets, tx, timesBefore)) {
    counts.eventCount += records.length;
    yield text(records.map(({ value }): EventLine => ({ partition, event: value.toString('base64') })));
  }
  yield `${JSON.stringify({ ...counts, sha256: hash.digest('hex') } satisfies Trailer)}\n`;
}

/** The embedded database serves nobody else meanwhile, so the file must be a local one and is packed lightly. */
export function dump(db: Database, log: Log, file: FileHandle): Promise<void> {
  return db.transaction(async (tx) => {
    await tx.script(`set transaction isolation level repeatable read, read only;
      set local idle_in_transaction_session_timeout = '10min'; set local extra_float_digits = 3;
      set local intervalstyle = iso_8601`);
    await pipeline(exportText(tx, log), createGzip({ level: 1, chunkSize: 2 ** 18 }), (packed) =>
      writeFile(file, packed),
    );
  });
}
