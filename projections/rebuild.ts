// Takes a copy that is being filled one step further, and at the end switches over to it or compares it.
import { quoteName } from '../platform/database/columns.ts';
import type { Sql, Transaction } from '../platform/database/database.ts';
import { type Copy, dropCopy, lockCopies, moveTablesLive, schemaOf, useCopy } from './copies.ts';
import { fill, loadHeads } from './fill.ts';
import { type Followed, follow, type Projecting } from './follow.ts';

const DRIFT_SAMPLES = 5;

/** How one live table differs from its rebuild. */
export interface Drift {
  table: string;
  missingCount: number;
  unexpectedCount: number;
  missing: unknown[];
  unexpected: unknown[];
}

/** A version that has no frame makes every cache drop its pages and every socket reload. */
async function raiseChannels(tx: Sql, kinds: readonly string[]): Promise<void> {
  for (const kind of kinds) {
    await tx.query(
      `update hubbub.channels set version = version + 1 where name in (
         select name from hubbub.channels where name >= $1 and name < $2 order by name for update)`,
      [`${kind}:`, `${kind};`],
    );
  }
}

async function switchOver(tx: Transaction, { projection }: Projecting, live: Copy, spare: Copy): Promise<void> {
  // Readers queue behind the drop, so rather than wait long for a slow one, try again later.
  await tx.query("set local lock_timeout = '500ms'");
  if (live.tables.length > 0) {
    await tx.script(`drop table if exists ${live.tables.map((table) => `hubbub_app.${quoteName(table)}`).join(', ')}`);
  }
  await moveTablesLive(tx, spare);
  await tx.query('delete from hubbub.projection_copies where id = $1', [live.id]);
  await tx.query('update hubbub.projection_copies set live = true where id = $1', [spare.id]);
  await raiseChannels(tx, projection.channels);
}

async function compare(tx: Sql, spare: Copy): Promise<Drift[]> {
  await tx.query('set local statement_timeout = 0');
  const wholeTables = await tx.query<{ name: string }>(
    "select relname::text as name from pg_class where relnamespace = $1::text::regnamespace and relkind in ('r', 'p') and not relispartition",
    [schemaOf(spare.id)],
  );
  const drifts: Drift[] = [];
  for (const { name } of wholeTables) {
    const rowsOf = (schema: string) => `select to_jsonb(whole) as row from ${schema}.${quoteName(name)} whole`;
    const onlyIn = (first: string, second: string) =>
      tx.query<{ row: unknown; count: number }>(
        `select row, count(*) over () as count from (${rowsOf(first)} except all ${rowsOf(second)}) differing limit ${DRIFT_SAMPLES}`,
      );
    const missing = await onlyIn(schemaOf(spare.id), 'hubbub_app');
    const unexpected = await onlyIn('hubbub_app', schemaOf(spare.id));
    if (missing.length + unexpected.length === 0) continue;
    drifts.push({
      table: name,
      missingCount: missing[0]?.count ?? 0,
      unexpectedCount: unexpected[0]?.count ?? 0,
      missing: missing.map(({ row }) => row),
      unexpected: unexpected.map(({ row }) => row),
    });
  }
  return drifts;
}

/** Brings the live copy level with the spare one and compares them. It tries again later if that takes a second page. */
async function verify(
  tx: Transaction,
  projecting: Projecting,
  live: Copy,
  spare: Copy,
  heads: number[],
): Promise<Followed> {
  await useCopy(tx);
  const followed = await follow(tx, projecting, live.id, heads);
  if (followed.page.hasMore) return followed;
  await tx.query(
    `insert into hubbub.projection_reports (projection, verified_copy, drift) values ($1, $2, $3::text::jsonb)
     on conflict (projection) do update set verified_copy = excluded.verified_copy, drift = excluded.drift`,
    [spare.projection, spare.id, JSON.stringify(await compare(tx, spare))],
  );
  await dropCopy(tx, spare.id);
  return followed;
}

/** Returns what the live copy did meanwhile, if anything. */
export async function stepRebuild(tx: Transaction, projecting: Projecting): Promise<Followed | undefined> {
  const { name, version, channels } = projecting.projection;
  const { live, spare } = await lockCopies(tx, name);
  const isOurs = (copy?: Copy): copy is Copy => copy?.version === version && !copy.abandoned;
  if (isOurs(live) && live.scannedTo) {
    if (await fill(tx, projecting, live)) await raiseChannels(tx, channels);
    return undefined;
  }
  if (!live || !isOurs(spare) || !(await fill(tx, projecting, spare))) return undefined;

  // With the live copy held still, the spare one can be brought at least as far, so no reader sees time run back.
  await tx.query('select from hubbub.projection_positions where copy = $1 order by partition for update', [live.id]);
  const heads = await loadHeads(tx);
  if (!(await fill(tx, projecting, { ...spare, scannedTo: null }, heads))) return undefined;
  if (spare.purpose === 'verify' && isOurs(live)) return verify(tx, projecting, live, spare, heads);
  await switchOver(tx, projecting, live, spare);
  return undefined;
}
