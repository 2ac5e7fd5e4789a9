const ENTRY_OVERHEAD_BYTES = 100;
const ACTOR_OVERHEAD_BYTES = 300;

// Strings cost their own length, whereas a small Buffer keeps a whole pool slab alive.
type Generation = Map<string, Map<string, string>>;

/**
 * What the database holds for recently used entries, absent ones included. Valid while the fence holds.
 * It keeps two generations and drops the older one whole: a general LRU took a tenth of a worker's time.
 */
export class EntryCache {
  readonly #generationBytes: number;
  #young: Generation = new Map();
  #old: Generation = new Map();
  #youngBytes = 0;

  constructor(maxBytes: number) {
    this.#generationBytes = maxBytes / 2;
  }

  /** Null if the entry is known to be absent, undefined if nothing is known. */
  get(actor: string, entry: string): Buffer | null | undefined {
    let value = this.#young.get(actor)?.get(entry);
    if (value === undefined) {
      value = this.#old.get(actor)?.get(entry);
      if (value === undefined) return undefined;
      this.#keep(actor, entry, value);
    }
    return value === '' ? null : Buffer.from(value, 'latin1');
  }

  set(actor: string, entry: string, value: Buffer | null): void {
    this.#keep(actor, entry, value ? value.toString('latin1') : '');
  }

  clear(): void {
    this.#young = new Map();
    this.#old = new Map();
    this.#youngBytes = 0;
  }

  #keep(actor: string, entry: string, value: string): void {
    let entries = this.#young.get(actor);
    if (!entries) {
      entries = new Map();
      this.#young.set(actor, entries);
      this.#youngBytes += ACTOR_OVERHEAD_BYTES + actor.length;
    }
    this.#youngBytes += value.length - (entries.get(entry)?.length ?? -(ENTRY_OVERHEAD_BYTES + entry.length));
    entries.set(entry, value);
    if (this.#youngBytes < this.#generationBytes) return;
    this.#old = this.#young;
    this.#young = new Map();
    this.#youngBytes = 0;
  }
}
