// The catalogue of projections' copies: creating, listing and dropping them.

import type { Projection } from '../api/define-projection.ts';
import { quoteName } from '../platform/database/columns.ts';
import type { Database, Sql, Transaction } from '../platform/database/database.ts';
import { DefinitionError, toError } from '../platform/errors.ts';
import { actorRange } from '../store/entries.ts';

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
}

const COPY_COLUMNS = `id, projection, version, live, purpose, tables, abandoned,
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

async function createCopy(tx: Transaction, projection: Projection, purpose: Purpose, live: boolean): Promise<number> {
  const ranges = Object.values(projection.sources).map(({ actorType }) => actorRange(actorType));
  // A copy with nothing to scan needs every later change, and clean-up would not spare them until this commits.
  if (live) await tx.query('lock table hubbub.changes in share mode');
  // One statement, so that "there is nothing to scan" and the positions come from the same snapshot.
  const [created] = await tx.query<{ id: number }>(
    `with copy as (
       insert into hubbub.projection_copies (projection, version, purpose, live, tables, scanned_to)
       select $1, $2, $3, $4, '{}', case when not $4 or exists (
         select from unnest($5::text[], $6::text[]) as range(low, high), hubbub.entries where actor > low and actor < high
       ) then array['', ''] end returning id),
     positions as (insert into hubbub.projection_positions select id, partition, commit_number from copy, hubbub.partitions)
     select id from copy`,
    [projection.name, projection.version, purpose, live, ranges.map(([low]) => low), ranges.map(([, high]) => high)],
  );
  const { id } = created as { id: number };
  try {
    await tx.script(`create schema ${schemaOf(id)}`);
    await useCopy(tx, id);
    await tx.script(projection.tables);
    const [made] = await tx.query<{ tables: string[] }>(
      `update hubbub.projection_copies set tables = array(
         select relname::text from pg_class where relnamespace = $2::text::regnamespace and relkind in ('r', 'p'))
       where id = $1 returning tables`,
      [id, schemaOf(id)],
    );
    if (live) await moveTablesLive(tx, { id, tables: made?.tables ?? [] });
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

/** Gives each new projection its live tables. If there is state already, they fill in the background. */
export async function ensureLiveCopies(db: Database, projections: readonly Projection[]): Promise<void> {
  const existing = new Set((await listCopies(db)).map((copy) => copy.projection));
  for (const projection of projections.filter(({ name }) => !existing.has(name))) {
    await db.transaction(async (tx) => {
      if (!(await lockCopies(tx, projection.name)).live) await createCopy(tx, projection, 'rebuild', true);
    });
  }
}

/**
 * Starts filling a spare copy, and gives its id. One that is already being filled for the same purpose, by the same
 * version, is joined. A rebuild replaces any other; a verification gives way and returns undefined.
 */
export function requestCopy(db: Database, projection: Projection, purpose: Purpose): Promise<number | undefined> {
  return db.transaction(async (tx) => {
    const { spare } = await lockCopies(tx, projection.name);
    if (spare?.purpose === purpose && spare.version === projection.version && !spare.abandoned) return spare.id;
    if (spare?.purpose === 'rebuild' && purpose === 'verify' && !spare.abandoned) return undefined;
    if (spare) await dropCopy(tx, spare.id);
    return createCopy(tx, projection, purpose, false);
  });
}
