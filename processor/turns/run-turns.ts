import type { Sql } from '../../platform/database/database.ts';
import { getOrCreate } from '../../platform/maps.ts';
import type { Item } from '../../store/delivery.ts';
import { actorName, loadEntries } from '../../store/entries.ts';
import type { CommitPlan } from '../commits/commit-plan.ts';
import type { EntryCache } from '../commits/entry-cache.ts';
import { ActorEntries, Turn } from './turn.ts';

// When each message's reads depend on the one before, looking far ahead would be quadratic.
const ROUNDS_AT_FULL_REACH = 6;
const SHORT_REACH = 16;

export interface ActorRun {
  partition: number;
  entries: ActorEntries;
  items: Item[];
  acceptedCount: number;
  turns: Turn[];
}

function runAhead(run: ActorRun, reach: number, deliver: (item: Item, turn: Turn) => void): void {
  run.entries.unchecked.clear();
  run.turns = run.items.slice(run.acceptedCount, run.acceptedCount + reach).map((item) => {
    const turn = new Turn(run.entries);
    deliver(item, turn);
    for (const [entry, value] of turn.writes) run.entries.unchecked.set(entry, value);
    return turn;
  });
}

async function loadGuesses(sql: Sql, runs: readonly ActorRun[]): Promise<void> {
  const wanted: { actor: string; entry: string; entries: ActorEntries }[] = [];
  for (const { entries, turns } of runs) {
    for (const turn of turns) for (const entry of turn.guesses) wanted.push({ actor: entries.actor, entry, entries });
  }
  if (wanted.length === 0) return;
  const values = await loadEntries(sql, wanted);
  for (const [index, { entries, entry }] of wanted.entries()) entries.learn(entry, values[index] ?? null);
}

function acceptRightGuesses(run: ActorRun, plan: CommitPlan): void {
  for (const turn of run.turns) {
    if (turn.guesses.some((entry) => run.entries.stored.get(entry))) return;
    for (const [entry, value] of turn.writes) run.entries.accepted.set(entry, value);
    for (const intent of turn.intents) intent(plan);
    run.acceptedCount++;
  }
}

/**
 * Runs a batch's turns without anyone declaring what they read. A turn takes an entry that is not in memory to be
 * absent. One query then loads all such entries, and each actor runs again from its first turn that guessed wrong.
 * The usual storm, of new likes on known comments, guesses right the first time.
 */
export async function runTurns(
  sql: Sql,
  cache: EntryCache,
  items: readonly Item[],
  plan: CommitPlan,
  deliver: (item: Item, turn: Turn) => void,
): Promise<ActorRun[]> {
  const runs = new Map<string, ActorRun>();
  for (const item of items) {
    const actor = actorName(item.delivery.actor, item.delivery.key);
    getOrCreate(runs, actor, () => ({
      partition: item.partition,
      entries: new ActorEntries(actor, cache),
      items: [],
      acceptedCount: 0,
      turns: [],
    })).items.push(item);
  }

  let unfinished = [...runs.values()];
  for (let round = 0; unfinished.length > 0; round++) {
    const reach = round < ROUNDS_AT_FULL_REACH ? items.length : SHORT_REACH;
    for (const run of unfinished) runAhead(run, reach, deliver);
    await loadGuesses(sql, unfinished);
    for (const run of unfinished) acceptRightGuesses(run, plan);
    unfinished = unfinished.filter((run) => run.acceptedCount < run.items.length);
  }
  return [...runs.values()];
}
