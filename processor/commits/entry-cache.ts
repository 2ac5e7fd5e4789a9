import { unpackEntry } from '../../store/entries.ts';

const ENTRY_OVERHEAD_BYTES = 150;
const ACTOR_OVERHEAD_BYTES = 300;
const SLOT_BYTES = 16;
const OBJECT_BYTES = 48;

/** An entry's value in memory. It is never changed, and handlers get copies of it. */
export interface Cell {
  /** Of the actor's code that wrote it. */
  readonly version: number;
  readonly value: unknown;
  /** Roughly its bytes as msgpack. */
  readonly size: number;
  /** Worked out when it is first cached. */
  heapBytes?: number;
}

export function cellFrom(stored: Uint8Array): Cell {
  const [version, value] = unpackEntry(stored);
  return { version, value, size: stored.length };
}

/** On the high side. A list of small numbers takes ten times the room of its msgpack. */
function heapBytesOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 2 * (SLOT_BYTES + value.length);
  if (typeof value !== 'object' || value === null) return SLOT_BYTES;
  let bytes = OBJECT_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += heapBytesOf(item);
  else for (const name in value) bytes += name.length + heapBytesOf((value as Record<string, unknown>)[name]);
  return bytes;
}

type Generation = Map<string, Map<string, Cell | null>>;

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
  get(actor: string, entry: string): Cell | null | undefined {
    let cell = this.#young.get(actor)?.get(entry);
    if (cell !== undefined) return cell;
    cell = this.#old.get(actor)?.get(entry);
    if (cell !== undefined) this.set(actor, entry, cell);
    return cell;
  }

  set(actor: string, entry: string, cell: Cell | null): void {
    let entries = this.#young.get(actor);
    if (!entries) {
      entries = new Map();
      this.#young.set(actor, entries);
      this.#youngBytes += ACTOR_OVERHEAD_BYTES + actor.length;
    }
    const replaced = entries.get(entry);
    if (replaced === undefined) this.#youngBytes += ENTRY_OVERHEAD_BYTES + entry.length;
    if (cell) cell.heapBytes ??= heapBytesOf(cell.value);
    this.#youngBytes += (cell?.heapBytes ?? 0) - (replaced?.heapBytes ?? 0);
    entries.set(entry, cell);
    if (this.#youngBytes < this.#generationBytes) return;
    this.#old = this.#young;
    this.#young = new Map();
    this.#youngBytes = 0;
  }

  clear(): void {
    this.#young = new Map();
    this.#old = new Map();
    this.#youngBytes = 0;
  }
}
