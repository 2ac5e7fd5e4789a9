// Takes a copy that is being filled one step further, and at the end switches over to it or compares it.
import { quoteName } from '../platform/database/columns.ts';
import type { Database, Sql, Transaction } from '../platform/database/database.ts';
import { type Copy, moveTablesLive, tryLockCopies } from '../store/copies.ts';
import { fill, loadHeads } from './fill.ts';
import type { Projecting } from './follow.ts';
import { verify } from './verify.ts';

/** `waiting` is for another worker that has the copy, or for the live copy to catch up. */
export type Progress = 'waiting' | 'moved' | 'done';

/** A version that has no frame makes every cache drop its pages and every socket reload. */
async function raiseChannels(tx: Sql, kinds: readonly string[]): Promise<void> {
  for (const kind of kinds) {
    await tx.query(
      `update hubbub.channels set version = hubbub.next_version(version) where name in (
         select name from hubbub.channels where name >= $1 and name < $2 order by name for update)`,
      [`${kind}:`, `${kind};`],
    );
  }
}

async function switchOver(tx: Transaction, projecting: Projecting, live: Copy, spare: Copy): Promise<Progress> {
  // With the live copy held still, the spare one can be brought at least as far, so no reader sees time run back.
  await tx.query('select from hubbub.projection_positions where copy = $1 order by partition for update', [live.id]);
  if (!(await fill(tx, projecting, spare, await loadHeads(tx)))) return 'moved';

  // Readers queue behind the drop, so rather than wait long for a slow one, try again later.
  await tx.query("set local lock_timeout = '500ms'");
  if (live.tables.length > 0) {
    await tx.script(`drop table if exists ${live.tables.map((table) => `hubbub_app.${quoteName(table)}`).join(', ')}`);
  }
  await moveTablesLive(tx, spare);
  await tx.query('delete from hubbub.projection_copies where id = $1', [live.id]);
  await tx.query('update hubbub.projection_copies set live = true where id = $1', [spare.id]);
  // What a verification found was about the tables that are now gone.
  await tx.query('update hubbub.projection_reports set verified_copy = null, drift = null where projection = $1', [
    spare.projection,
  ]);
  await raiseChannels(tx, projecting.projection.channels);
  return 'done';
}

export async function stepFill(db: Database, projecting: Projecting, id: number): Promise<Progress> {
  const { name, version, channels } = projecting.projection;
  const isWanted = (copy?: Copy): copy is Copy => copy?.id === id && !copy.abandoned;

  const next = await db.transaction(async (tx) => {
    const { live, spare } = await tryLockCopies(tx, name);
    if (isWanted(live) && live.scannedTo) {
      if (!(await fill(tx, projecting, live))) return 'moved';
      await raiseChannels(tx, channels);
      return 'done';
    }
    if (!isWanted(spare)) return 'waiting';
    // A verification's copy must not run ahead of the live one, or the two would never meet.
    if (spare.purpose === 'verify' && !spare.scannedTo) return 'verify';
    return (await fill(tx, projecting, spare)) ? spare.purpose : 'moved';
  });
  if (next !== 'rebuild' && next !== 'verify') return next;

  // In a transaction of its own, which holds none of the fill's channel rows when it waits for the live copy.
  return db.transaction(async (tx) => {
    if (next === 'verify') await tx.query('set transaction isolation level repeatable read');
    const { live, spare } = await tryLockCopies(tx, name);
    if (!live || !isWanted(spare)) return 'waiting';
    if (next === 'rebuild') return switchOver(tx, projecting, live, spare);
    return live.version === version && !live.abandoned ? verify(tx, projecting, live, spare) : 'waiting';
  });
}
