import { getOrCreate } from '../../platform/maps.ts';
import type { Item } from '../../store/delivery.ts';
import type { CommitPlan } from '../commits/commit-plan.ts';
import type { Cell, EntryCache } from '../commits/entry-cache.ts';
import { cellFrom } from '../commits/entry-cache.ts';
import type { Scans } from './scans.ts';

/** One entry during a batch. Null is absent. */
export interface Slot {
  readonly entry: string;
  stored: Cell | null;
  current: Cell | null;
  readonly isCached: boolean;
}

/** A point that a draft can go back to. */
export interface Mark {
  doneCount: number;
  undoCount: number;
  intentCount: number;
}

const NOTED: Cell = { version: 0, value: null, size: 0 };

/**
 * What one actor's turns have read, written and intended in one batch. An entry that is not in memory is guessed to be
 * absent, and the turns from the first wrong guess on are undone.
 */
export class Draft {
  readonly actor: string;
  readonly items: Item[] = [];
  /** How many of the items have had their turns. */
  doneCount = 0;
  readonly slots = new Map<string, Slot>();
  readonly intents: ((plan: CommitPlan) => void)[] = [];
  guesses: { slot: Slot; turnStart: Mark }[] = [];
  /** Only once a turn has scanned. */
  scans: Scans | undefined;
  readonly #cache: EntryCache;
  readonly #undo: { slot: Slot; before: Cell | null }[] = [];
  #notes: Map<string, Slot> | undefined;
  #turnStart: Mark | undefined;

  constructor(actor: string, cache: EntryCache) {
    this.actor = actor;
    this.#cache = cache;
  }

  get turnStart(): Mark {
    return this.#turnStart as Mark;
  }

  /** Gives the item whose turn it is. */
  beginTurn(): Item {
    this.#turnStart = this.mark();
    return this.items[this.doneCount++] as Item;
  }

  read(entry: string): Cell | null {
    return this.#slotOf(entry).current;
  }

  /** It reads too, since projections need the value that this one replaces. */
  write(entry: string, cell: Cell | null): void {
    this.#change(this.#slotOf(entry), cell);
  }

  /** Takes an entry whose stored value was just loaded some other way. */
  learn(entry: string, stored: Cell): void {
    if (!this.slots.has(entry)) this.slots.set(entry, { entry, stored, current: stored, isCached: false });
  }

  /** Leaves a mark for this actor's later turns in the same batch. It is never stored. */
  note(name: string): void {
    this.#notes ??= new Map();
    this.#change(
      getOrCreate(this.#notes, name, () => ({ entry: '', stored: null, current: null, isCached: true })),
      NOTED,
    );
  }

  isNoted(name: string): boolean {
    return this.#notes?.get(name)?.current === NOTED;
  }

  intend(intent: (plan: CommitPlan) => void): void {
    this.intents.push(intent);
  }

  /** The entries that the present turn has written. */
  written(): string[] {
    return this.#undo.slice(this.#turnStart?.undoCount).flatMap(({ slot }) => slot.entry || []);
  }

  mark(): Mark {
    return { doneCount: this.doneCount, undoCount: this.#undo.length, intentCount: this.intents.length };
  }

  /** Guesses stay, as one of them may be why a turn failed. */
  goBackTo({ doneCount, undoCount, intentCount }: Mark): void {
    for (const { slot, before } of this.#undo.splice(undoCount).reverse()) slot.current = before;
    this.intents.length = intentCount;
    this.doneCount = doneCount;
  }

  /** Takes what the database holds for the guesses, from this index on. */
  checkGuesses(found: readonly (Buffer | undefined)[], from: number): void {
    let isWrong = false;
    for (const { slot, turnStart } of this.guesses) {
      const stored = found[from++];
      if (!stored) continue;
      if (!isWrong) this.goBackTo(turnStart);
      isWrong = true;
      slot.stored = cellFrom(stored);
      slot.current = slot.stored;
    }
    this.guesses = [];
  }

  #slotOf(entry: string): Slot {
    let slot = this.slots.get(entry);
    if (slot) return slot;
    const cached = this.#cache.get(this.actor, entry);
    slot = { entry, stored: cached ?? null, current: cached ?? null, isCached: cached !== undefined };
    this.slots.set(entry, slot);
    if (!slot.isCached) this.guesses.push({ slot, turnStart: this.turnStart });
    return slot;
  }

  #change(slot: Slot, cell: Cell | null): void {
    this.#undo.push({ slot, before: slot.current });
    slot.current = cell;
  }
}
