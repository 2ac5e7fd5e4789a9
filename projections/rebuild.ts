// Takes a copy that is being filled one step further, and at the end switches over to it or compares it.

import type { Database, Transaction } from '../platform/database/database.ts';
import { raiseChannels } from '../store/channel-versions.ts';
import { type Copy, holdStill, swapCopies, tryLockCopies } from '../store/copies.ts';
import { loadHeads } from '../store/partitions.ts';
import { fill } from './fill.ts';
import type { Projecting } from './follow.ts';
import { verify } from './verify.ts';

/** `waiting` is for another worker that has the copy, or for the live copy to catch up. */
export type Progress = 'waiting' | 'moved' | 'done';

async function switchOver(tx: Transaction, projecting: Projecting, live: Copy, spare: Copy): Promise<Progress> {
  // With the live copy held still, the spare one can be brought at least as far, so no reader sees time run back.
  await holdStill(tx, live.id);
  if (!(await fill(tx, projecting, spare, await loadHeads(tx)))) return 'moved';

  await swapCopies(tx, live, spare);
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
