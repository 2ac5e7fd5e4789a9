import { LRUCache } from 'lru-cache';

const OVERHEAD_BYTES = 150;

/** What the database holds for recently used entries, absent ones included. Valid while the fence holds. */
export class EntryCache {
  // Strings cost their own length, whereas a small Buffer keeps a whole pool slab alive.
  readonly #values: LRUCache<string, string>;

  constructor(maxBytes: number) {
    this.#values = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (value, key) => OVERHEAD_BYTES + key.length + value.length,
    });
  }

  /** Null if the entry is known to be absent, undefined if nothing is known. */
  get(actor: string, entry: string): Buffer | null | undefined {
    const value = this.#values.get(`${actor}\0${entry}`);
    if (value === undefined) return undefined;
    return value === '' ? null : Buffer.from(value, 'latin1');
  }

  set(actor: string, entry: string, value: Buffer | null): void {
    this.#values.set(`${actor}\0${entry}`, value ? value.toString('latin1') : '');
  }

  clear(): void {
    this.#values.clear();
  }
}
