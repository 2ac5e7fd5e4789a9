import type { CommitPlan } from '../commits/commit-plan.ts';
import type { EntryCache } from '../commits/entry-cache.ts';

export type Values = Map<string, Buffer | null>;

/** One actor's entries during one batch, in layers: stored, changed by accepted turns, changed by unchecked turns. */
export class ActorEntries {
  readonly actor: string;
  readonly stored: Values = new Map();
  readonly accepted: Values = new Map();
  readonly unchecked: Values = new Map();
  /** The entries in `stored` that the cache lacks. */
  readonly loaded = new Set<string>();
  readonly #cache: EntryCache;

  constructor(actor: string, cache: EntryCache) {
    this.actor = actor;
    this.#cache = cache;
  }

  /** Null if absent, undefined if only the database knows. */
  find(entry: string): Buffer | null | undefined {
    let value = this.findChanged(entry);
    if (value === undefined) value = this.stored.get(entry);
    if (value === undefined) {
      value = this.#cache.get(this.actor, entry);
      if (value !== undefined) this.stored.set(entry, value);
    }
    return value;
  }

  findChanged(entry: string): Buffer | null | undefined {
    const value = this.unchecked.get(entry);
    return value === undefined ? this.accepted.get(entry) : value;
  }

  learn(entry: string, value: Buffer | null): void {
    this.stored.set(entry, value);
    this.loaded.add(entry);
  }
}

const NOTE_PREFIX = '!';
const NOTED = Buffer.alloc(0);
export const isNote = (entry: string): boolean => entry.startsWith(NOTE_PREFIX);

/** What one delivery reads, writes and intends. It counts only if every entry that it guessed absent really is. */
export class Turn {
  writes: Values = new Map();
  readonly intents: ((plan: CommitPlan) => void)[] = [];
  readonly guesses: string[] = [];
  readonly #entries: ActorEntries;

  constructor(entries: ActorEntries) {
    this.#entries = entries;
  }

  get actor(): string {
    return this.#entries.actor;
  }

  read(entry: string): Buffer | null {
    let value = this.writes.get(entry);
    if (value === undefined) value = this.#entries.find(entry);
    if (value !== undefined) return value;
    this.guesses.push(entry);
    this.#entries.unchecked.set(entry, null);
    return null;
  }

  write(entry: string, value: Buffer | null): void {
    // Projections need the value that this one replaces.
    this.read(entry);
    this.writes.set(entry, value);
  }

  /** Deletes an entry whose stored value was just loaded some other way. */
  purge(entry: string, stored: Buffer): void {
    this.#entries.learn(entry, stored);
    this.writes.set(entry, null);
  }

  /** Leaves a mark for this actor's later turns in the same batch. It is never stored. */
  note(name: string): void {
    this.writes.set(NOTE_PREFIX + name, NOTED);
  }

  isNoted(name: string): boolean {
    return this.#entries.findChanged(NOTE_PREFIX + name) === NOTED;
  }

  intend(intent: (plan: CommitPlan) => void): void {
    this.intents.push(intent);
  }

  /** Returns the function that undoes everything from here on. Guesses stay, as they may be why it failed. */
  savepoint(): () => void {
    const writes = this.writes.size > 0 ? [...this.writes] : [];
    const intentCount = this.intents.length;
    return () => {
      this.writes = new Map(writes);
      this.intents.length = intentCount;
    };
  }
}
