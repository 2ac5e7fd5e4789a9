import type { Sql } from '../../platform/database/database.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { Item } from '../../store/delivery.ts';
import type { EntryAddress } from '../../store/entries.ts';
import { actorName, loadEntries } from '../../store/entries.ts';
import type { EntryCache } from '../commits/entry-cache.ts';
import { deliver } from './deliver.ts';
import { Draft } from './draft.ts';
import { checkScans } from './scans.ts';
import type { Surroundings } from './surroundings.ts';

// When each message's reads depend on the one before, looking far ahead would be quadratic.
const ROUNDS_AT_FULL_REACH = 6;
const SHORT_REACH = 16;

async function checkGuesses(sql: Sql, drafts: readonly Draft[]): Promise<void> {
  const wanted: EntryAddress[] = [];
  for (const { actor, guesses } of drafts) for (const { slot } of guesses) wanted.push({ actor, entry: slot.entry });
  if (wanted.length === 0) return;
  const found = await loadEntries(sql, wanted);
  let from = 0;
  for (const draft of drafts) {
    const { length } = draft.guesses;
    draft.checkGuesses(found, from);
    from += length;
  }
}

/**
 * Runs a batch's turns without anyone declaring what they read. A turn takes an entry that is not in memory to be
 * absent. One query then loads all such entries, and each actor runs again from its first turn that guessed wrong.
 * The usual storm, of new likes on known comments, guesses right the first time.
 */
export async function runTurns(sql: Sql, cache: EntryCache, items: readonly Item[], around: Surroundings) {
  const byActor = new Map<string, Draft>();
  for (const item of items) {
    const actor = actorName(item.delivery.actor, item.delivery.key);
    getOrCreate(byActor, actor, () => new Draft(actor, cache)).items.push(item);
  }

  const drafts = [...byActor.values()];
  for (let round = 0, unfinished = drafts; unfinished.length > 0; round++) {
    const reach = round < ROUNDS_AT_FULL_REACH ? items.length : SHORT_REACH;
    for (const draft of unfinished) {
      const end = Math.min(draft.items.length, draft.doneCount + reach);
      while (draft.doneCount < end) deliver(draft.beginTurn(), draft, around);
    }
    await checkGuesses(sql, unfinished);
    around.load.weight += await checkScans(sql, unfinished);
    unfinished = unfinished.filter((draft) => draft.doneCount < draft.items.length);
  }
  return drafts;
}
