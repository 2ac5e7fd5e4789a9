// The catalogue of projections' copies: creating, listing and dropping them.

import { hash } from 'node:crypto';
import { quoteName } from '../platform/database/columns.ts';
import type { Database, Sql, Transaction } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';
import { DefinitionError } from '../platform/errors.ts';
import { createTables, describeTables, explainingMistakes, moveTablesLive, schemaOf } from './copy-tables.ts';
import type { Source } from './entries.ts';
import { actorRange, sourceName } from './entries.ts';
import type { Chunk, EntryPosition } from './entry-scans.ts';
import { followSources } from './followed-sources.ts';
import type { Drift } from './projection-reports.ts';
import { reportRebuilt } from './projection-reports.ts';

/** What the catalogue needs to know of a projection. */
export interface Definition {
  name: string;
  version: number;
  tables: string;
  sources: Record<string, Source>;
}

export const sourcesOf = ({ sources }: Definition): string[] => Object.values(sources).map(sourceName);

export type Purpose = 'rebuild' | 'verify';

export interface Copy {
  id: number;
  projection: string;
  version: number;
  live: boolean;
  purpose: Purpose;
  tables: string[];
  /** Null once the copy is whole. */
  scannedTo: EntryPosition | null;
  scannedCount: number;
  abandoned: boolean;
  /** A hash of the SQL that its tables are known to match. */
  definition: string | null;
}

const COPY_COLUMNS = `id, projection, version, live, purpose, tables, abandoned, definition,
  scanned_to as "scannedTo", scanned_count as "scannedCount"`;

export interface ListedCopy extends Copy {
  isBehind: boolean;
  /** What stops its projection, and what its last verification found. */
  error: string | null;
  verifiedCopy: number | null;
  drift: Drift[];
  verifiedAt: number | null;
  rebuiltAt: number | null;
}

export function listCopies(sql: Sql): Promise<ListedCopy[]> {
  return sql.query(
    prepared(`select ${COPY_COLUMNS}, error, verified_copy as "verifiedCopy", drift,
       verified_at as "verifiedAt", rebuilt_at as "rebuiltAt", exists (
       select from hubbub.projection_positions p where p.copy = id
         and commit_number < (select max(commit_number) from hubbub.changes where partition = p.partition)) as "isBehind"
     from hubbub.projection_copies left join hubbub.projection_reports using (projection) order by id`),
  );
}

export async function noteScanned(tx: Sql, copy: number, { scannedTo, scannedCount }: Chunk): Promise<void> {
  await tx.query(
    'update hubbub.projection_copies set scanned_to = $2::text[], scanned_count = scanned_count + $3 where id = $1',
    [copy, scannedTo, scannedCount],
  );
}

/** Keeps every worker from moving the copy until the transaction ends. */
export async function holdStill(tx: Sql, copy: number): Promise<void> {
  await tx.query('select from hubbub.projection_positions where copy = $1 order by partition for update', [copy]);
}

/** The live copy's position in each partition, or nothing if the spare one has read a change that it has not. */
export async function findMeetingPoint(tx: Sql, live: number, spare: number): Promise<number[] | undefined> {
  const positions = await tx.query<{ live: number; isPassed: boolean }>(
    `select live.commit_number as live, exists (
       select from hubbub.changes where partition = live.partition
       and commit_number > live.commit_number and commit_number <= spare.commit_number) as "isPassed"
     from hubbub.projection_positions live join hubbub.projection_positions spare using (partition)
     where live.copy = $1 and spare.copy = $2 order by partition`,
    [live, spare],
  );
  return positions.some(({ isPassed }) => isPassed) ? undefined : positions.map((position) => position.live);
}

/** Drops the live tables, and puts the spare ones in their place. */
export async function swapCopies(tx: Transaction, live: Copy, spare: Copy): Promise<void> {
  // Readers queue behind the drop, so rather than wait long for a slow one, try again later.
  await tx.query("set local lock_timeout = '500ms'");
  if (live.tables.length > 0) {
    await tx.script(`drop table if exists ${live.tables.map((table) => `hubbub_app.${quoteName(table)}`).join(', ')}`);
  }
  await moveTablesLive(tx, spare);
  await tx.query('delete from hubbub.projection_copies where id = $1', [live.id]);
  await tx.query('update hubbub.projection_copies set live = true where id = $1', [spare.id]);
  await reportRebuilt(tx, spare.projection);
}

export async function dropCopy(tx: Transaction, copy: number): Promise<void> {
  await tx.query('delete from hubbub.projection_copies where id = $1', [copy]);
  await tx.script(`drop schema if exists ${schemaOf(copy)} cascade`);
}

const definitionOf = ({ tables }: Definition) => hash('sha256', tables, 'base64url');

async function createCopy(tx: Transaction, projection: Definition, purpose: Purpose, live: boolean): Promise<number> {
  const ranges = Object.values(projection.sources).map(({ actorType }) => actorRange(actorType));
  // A copy with nothing to scan needs every later change, and clean-up would not spare them until this commits.
  if (live) await tx.query('lock table hubbub.changes in share mode');
  // One statement, so that "there is nothing to scan" and the positions come from the same snapshot.
  const [created] = await tx.query<{ id: number }>(
    `with copy as (
       insert into hubbub.projection_copies (projection, version, purpose, live, definition, tables, scanned_to)
       select $1, $2, $3, $4, $7, '{}', case when not $4 or exists (
         select from unnest($5::text[], $6::text[]) as range(low, high), hubbub.entries where actor > low and actor < high
       ) then array['', ''] end returning id),
     positions as (insert into hubbub.projection_positions select id, partition, commit_number from copy, hubbub.partitions)
     select id from copy`,
    [
      projection.name,
      projection.version,
      purpose,
      live,
      ranges.map(([low]) => low),
      ranges.map(([, high]) => high),
      definitionOf(projection),
    ],
  );
  const { id } = created as { id: number };
  const tables = await createTables(tx, projection, id);
  await tx.query('update hubbub.projection_copies set tables = $2::text[] where id = $1', [id, tables]);
  if (live) await explainingMistakes(projection.name, moveTablesLive(tx, { id, tables }));
  return id;
}

interface Copies {
  live?: Copy;
  spare?: Copy;
}

const COPIES_LOCK = "hashtext('hubbub copies'), hashtext($1)";

async function readCopies(tx: Sql, projection: string): Promise<Copies> {
  const copies = await tx.query<Copy>(`select ${COPY_COLUMNS} from hubbub.projection_copies where projection = $1`, [
    projection,
  ]);
  return { live: copies.find((copy) => copy.live), spare: copies.find((copy) => !copy.live) };
}

/** Makes changes to one projection's copies take turns, across nodes. */
async function lockCopies(tx: Sql, projection: string): Promise<Copies> {
  await tx.query(`select pg_advisory_xact_lock(${COPIES_LOCK})`, [projection]);
  return readCopies(tx, projection);
}

/** Gives no copies while another has the lock. */
export async function tryLockCopies(tx: Sql, projection: string): Promise<Copies> {
  const [lock] = await tx.query(`select pg_try_advisory_xact_lock(${COPIES_LOCK}) as taken`, [projection]);
  return lock?.taken ? readCopies(tx, projection) : {};
}

/** Makes the tables anew beside the live ones and compares, so that new comments or plain indexes stop no start. */
async function checkLiveTables(tx: Transaction, projection: Definition, live: Copy): Promise<void> {
  const tables = await createTables(tx, projection, live.id);
  const defined = await describeTables(tx, schemaOf(live.id), tables);
  const stored = await describeTables(tx, 'hubbub_app', live.tables);
  const differences = [
    ...defined.filter((part) => !stored.includes(part)).map((part) => `adds ${part}`),
    ...stored.filter((part) => !defined.includes(part)).map((part) => `drops ${part}`),
  ];
  if (differences.length > 0) {
    throw new DefinitionError(
      `Projection "${projection.name}"`,
      `its tables have changed, but its version has not (it ${differences.slice(0, 4).join(', ')})`,
      `Set version: ${projection.version + 1}, and it rebuilds itself.`,
    );
  }
  await tx.script(`drop schema ${schemaOf(live.id)} cascade`);
  await tx.query('update hubbub.projection_copies set definition = $2 where id = $1', [
    live.id,
    definitionOf(projection),
  ]);
}

/** Gives each new projection its live tables, which fill in the background, and starts to rebuild those of a raised version. */
export async function ensureLiveCopies(db: Database, projections: readonly Definition[]): Promise<void> {
  await followSources(db, projections.flatMap(sourcesOf));
  const copies = await listCopies(db);
  for (const projection of projections) {
    const own = copies.filter((copy) => copy.projection === projection.name);
    const known = own.find((copy) => copy.live);
    if (known && known.version !== projection.version) {
      if (own.every(({ version }) => version <= projection.version)) await requestCopy(db, projection, 'rebuild');
    } else if (known?.definition !== definitionOf(projection)) {
      await db.transaction(async (tx) => {
        const { live } = await lockCopies(tx, projection.name);
        if (!live) await createCopy(tx, projection, 'rebuild', true);
        else if (live.version === projection.version) await checkLiveTables(tx, projection, live);
      });
    }
  }
}

/** Gives up a rebuild to an older version than the live one. */
export function cancelRollback(db: Database, projection: string): Promise<void> {
  return db.transaction(async (tx) => {
    const { live, spare } = await lockCopies(tx, projection);
    if (live && spare && spare.version < live.version) await dropCopy(tx, spare.id);
  });
}

/**
 * Starts filling a spare copy, and gives its id. One that is already being filled for the same purpose, by the same
 * version, is joined. A rebuild replaces any other; a verification gives way and returns undefined.
 */
export function requestCopy(db: Database, projection: Definition, purpose: Purpose): Promise<number | undefined> {
  return db.transaction(async (tx) => {
    const { spare } = await lockCopies(tx, projection.name);
    const isSameCode =
      spare?.version === projection.version && [null, definitionOf(projection)].includes(spare.definition);
    if (spare?.purpose === purpose && isSameCode && !spare.abandoned) return spare.id;
    if (spare?.purpose === 'rebuild' && purpose === 'verify' && !spare.abandoned) return undefined;
    if (spare) await dropCopy(tx, spare.id);
    return createCopy(tx, projection, purpose, false);
  });
}
