// The catalogue of projections' copies: creating, listing and dropping them.

import { hash } from 'node:crypto';
import type { Projection } from '../api/define-projection.ts';
import { quoteName } from '../platform/database/columns.ts';
import type { Database, Sql, Transaction } from '../platform/database/database.ts';
import { DefinitionError, toError } from '../platform/errors.ts';
import { actorRange } from './entries.ts';

export type Purpose = 'rebuild' | 'verify';

export interface Copy {
  id: number;
  projection: string;
  version: number;
  live: boolean;
  purpose: Purpose;
  tables: string[];
  /** Null once the copy is whole. */
  scannedTo: [actor: string, entry: string] | null;
  scannedCount: number;
  abandoned: boolean;
  /** A hash of the SQL that its tables are known to match. */
  definition: string | null;
}

const COPY_COLUMNS = `id, projection, version, live, purpose, tables, abandoned, definition,
  scanned_to as "scannedTo", scanned_count as "scannedCount"`;

/** Where a copy's tables are until it goes live. */
export const schemaOf = (copy: number): string => `hubbub_copy_${copy}`;

/** Points the rest of the transaction's unqualified names at a copy that is not live, or at the live tables. */
export async function useCopy(tx: Sql, copy?: number): Promise<void> {
  await tx.query(`set local search_path = ${copy === undefined ? '' : `${schemaOf(copy)}, `}hubbub_app, public`);
}

export interface ListedCopy extends Copy {
  /** When the oldest change that the copy has not seen was committed. */
  behindSince: number | null;
  /** What stops its projection, as last reported. */
  error: string | null;
}

export function listCopies(sql: Sql): Promise<ListedCopy[]> {
  return sql.query(
    `select ${COPY_COLUMNS}, error, (
       select min(next.committed_at) from hubbub.projection_positions p, lateral (
         select committed_at from hubbub.changes where partition = p.partition and commit_number > p.commit_number
         order by commit_number limit 1) next
       where p.copy = id) as "behindSince"
     from hubbub.projection_copies left join hubbub.projection_reports using (projection) order by id`,
  );
}

export async function dropCopy(tx: Transaction, copy: number): Promise<void> {
  await tx.query('delete from hubbub.projection_copies where id = $1', [copy]);
  await tx.script(`drop schema if exists ${schemaOf(copy)} cascade`);
}

export async function moveTablesLive(tx: Transaction, { id, tables }: Pick<Copy, 'id' | 'tables'>): Promise<void> {
  const moves = tables.map((table) => `alter table ${schemaOf(id)}.${quoteName(table)} set schema hubbub_app;`);
  await tx.script(`${moves.join('')} drop schema ${schemaOf(id)}`);
}

const definitionOf = ({ tables }: Projection) => hash('sha256', tables, 'base64url');

async function createCopy(tx: Transaction, projection: Projection, purpose: Purpose, live: boolean): Promise<number> {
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
  await explainingMistakes(projection, async () => {
    const tables = await createTables(tx, projection, id);
    await tx.query('update hubbub.projection_copies set tables = $2::text[] where id = $1', [id, tables]);
    if (live) await moveTablesLive(tx, { id, tables });
  });
  return id;
}

/** Gives their names. */
async function createTables(tx: Transaction, projection: Projection, copy: number): Promise<string[]> {
  await tx.script(`create schema ${schemaOf(copy)}`);
  await useCopy(tx, copy);
  await tx.script(projection.tables);
  const made = await tx.query<{ name: string }>(
    "select relname::text as name from pg_class where relnamespace = $1::text::regnamespace and relkind in ('r', 'p')",
    [schemaOf(copy)],
  );
  return made.map(({ name }) => name);
}

async function explainingMistakes<Result>(projection: Projection, create: () => Promise<Result>): Promise<Result> {
  try {
    return await create();
  } catch (error) {
    // Any other class of error is the database's trouble, and not the definition's.
    if (!/^(0A|22|23|2B|3F|42)/.test((error as { code?: string }).code ?? '')) throw error;
    const problem = `its tables cannot be created (${toError(error).message})`;
    throw new DefinitionError(
      `Projection "${projection.name}"`,
      problem,
      'Correct the SQL, and use names that no other projection has.',
    );
  }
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

/** The columns and unique keys of tables, which is what writes and queries depend on. */
async function describeTables(sql: Sql, schema: string, tables: readonly string[]): Promise<string[]> {
  const parts = await sql.query<{ part: string }>(
    `with own as (select oid, relname from pg_class
       where relnamespace = $1::text::regnamespace and relname = any($2::text[]) and not relispartition)
     select concat(relname, '.', attname, ' ', format_type(atttypid, atttypmod),
       case when attnotnull then ' not null' end, case when atthasdef then ' with a default' end) as part
     from own join pg_attribute on attrelid = own.oid where attnum > 0 and not attisdropped
     union select concat('the key ', relname, ' (', (
       select string_agg(pg_get_indexdef(indexrelid, place, true), ', ' order by place)
       from generate_series(1, indnkeyatts::int) place), ')')
     from own join pg_index on indrelid = own.oid where indisunique order by 1`,
    [schema, tables],
  );
  return parts.map(({ part }) => part);
}

/** Makes the tables anew beside the live ones and compares, so that new comments or plain indexes stop no start. */
async function checkLiveTables(tx: Transaction, projection: Projection, live: Copy): Promise<void> {
  const tables = await explainingMistakes(projection, () => createTables(tx, projection, live.id));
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
export async function ensureLiveCopies(db: Database, projections: readonly Projection[]): Promise<void> {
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

/** Says that these versions are running. Gives the counts of all versions, which rise for as long as a node runs them. */
export function sendHeartbeats(sql: Sql, projections: readonly Projection[]) {
  return sql.query<{ projection: string; version: number; heartbeats: number }>(
    `with sent as (insert into hubbub.projection_versions as old
       select * from unnest($1::text[], $2::int[]) order by 1
       on conflict (projection, version) do update set heartbeats = old.heartbeats + 1)
     select * from hubbub.projection_versions`,
    [projections.map(({ name }) => name), projections.map(({ version }) => version)],
  );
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
export function requestCopy(db: Database, projection: Projection, purpose: Purpose): Promise<number | undefined> {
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
