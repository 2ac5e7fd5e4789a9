// Reads a range of one actor's entries in order. Like any read, it takes what is not in memory to be absent.

import type { Sql } from '../../platform/database/database.ts';
import { type LoadedRange, loadRanges, type WantedRange } from '../../store/entry-scans.ts';
import { cellFrom } from '../commits/entry-cache.ts';
import type { Draft, Mark, Slot } from './draft.ts';

/** Earlier turns may have deleted some, and later ones often want the next. */
const SPARE_ROWS = 16;
const GROWTH = 8;
const ROWS_PER_ROUND = 40_000;
const BYTES_PER_ROUND = 32 * 2 ** 20;
const BYTES_PER_RANGE = 2 * 2 ** 20;
const FEW_NEW_SLOTS = 32;

/** From `low` up to, but without, `high`. */
export interface Range {
  low: string;
  high: string;
}

export interface Scan extends Range {
  reverse: boolean;
  limit: number;
  /** It stops at the entry that takes it past this. */
  maxBytes: number;
}

// One character for each byte of UTF-8, so that JavaScript compares names as Postgres does.
export const toBytes = (name: string): string => Buffer.from(name).toString('latin1');
const fromBytes = (bytes: string) => Buffer.from(bytes, 'latin1').toString();
/** No name has a NUL. */
export const justAfter = (name: string): string => `${name}\x01`;

/** What a draft has learnt of its entries' order. All bounds are in bytes. */
export class Scans {
  readonly #draft: Draft;
  readonly #unsorted: Iterator<Slot>;
  readonly #sorted: { bytes: string; slot: Slot }[] = [];
  /** In these ranges, of which no two touch, every stored entry has its slot. */
  #known: Range[] = [];
  #guesses = new Map<string, Omit<Scan, 'maxBytes'> & { turnStart: Mark }>();
  #loadCount = 0;

  constructor(draft: Draft) {
    this.#draft = draft;
    this.#unsorted = draft.slots.values();
  }

  run({ low, high, reverse, limit, maxBytes }: Scan): Slot[] {
    if (low >= high) return [];
    this.#sortNewSlots();
    const unknown = this.#findUnknown({ low, high }, reverse);
    const [first, end] = [this.#indexOf(low), this.#indexOf(high)];
    const found: Slot[] = [];
    let sureCount = 0;
    let size = 0;
    for (let step = 0; step < end - first && found.length < limit && size <= maxBytes; step++) {
      const { bytes, slot } = this.#sorted[reverse ? end - 1 - step : first + step] as { bytes: string; slot: Slot };
      if (!slot.current) continue;
      found.push(slot);
      size += slot.current.size;
      if (reverse ? bytes >= unknown.high : bytes < unknown.low) sureCount++;
    }
    const isSure = sureCount === found.length && (sureCount === limit || size > maxBytes);
    if (!isSure && unknown.low < unknown.high) this.#guess(unknown, reverse, limit - sureCount);
    return found;
  }

  /** Each round asks for more, so that a queue which every turn shortens takes few rounds. */
  get wanted(): WantedRange[] {
    return [...this.#guesses.values()].map(({ low, high, reverse, limit }) => ({
      ...{ actor: this.#draft.actor, low: fromBytes(low), high: fromBytes(high), reverse },
      limit: (limit + SPARE_ROWS) * GROWTH ** this.#loadCount,
    }));
  }

  /** Takes what the database holds in the wanted ranges, from this index on. Gives the index after them. */
  checkGuesses(loaded: readonly LoadedRange[], from: number): number {
    for (const { low, high, reverse, turnStart } of this.#guesses.values()) {
      const { entries, isWhole } = loaded[from++] as LoadedRange;
      for (const { entry, value } of entries) this.#draft.learn(entry, cellFrom(value));
      if (entries.length > 0 && turnStart.doneCount < this.#draft.doneCount) this.#draft.goBackTo(turnStart);
      const last = toBytes(entries.at(-1)?.entry ?? '');
      this.#addKnown(isWhole ? { low, high } : reverse ? { low: last, high } : { low, high: justAfter(last) });
    }
    if (this.#guesses.size > 0) this.#loadCount++;
    this.#guesses = new Map();
    return from;
  }

  #guess({ low, high }: Range, reverse: boolean, limit: number): void {
    const name = `${low}\0${high}\0${reverse}`;
    const earlier = this.#guesses.get(name);
    if (earlier) earlier.limit = Math.max(earlier.limit, limit);
    else this.#guesses.set(name, { low, high, reverse, limit, turnStart: this.#draft.turnStart });
  }

  /** What is left of the range after the known part at which the scan begins. */
  #findUnknown({ low, high }: Range, reverse: boolean): Range {
    return reverse
      ? { low, high: this.#known.find((known) => known.low < high && high <= known.high)?.low ?? high }
      : { low: this.#known.find((known) => known.low <= low && low < known.high)?.high ?? low, high };
  }

  #addKnown(added: Range): void {
    this.#known = this.#known.filter(({ low, high }) => {
      if (high < added.low || added.high < low) return true;
      if (low < added.low) added.low = low;
      if (high > added.high) added.high = high;
      return false;
    });
    this.#known.push(added);
  }

  // A draft only adds slots, so one iterator meets each once, and the reads that add them know nothing of scans.
  #sortNewSlots(): void {
    const newCount = this.#draft.slots.size - this.#sorted.length;
    for (let done = 0; done < newCount; done++) {
      const slot: Slot = this.#unsorted.next().value;
      const bytes = toBytes(slot.entry);
      this.#sorted.splice(newCount > FEW_NEW_SLOTS ? this.#sorted.length : this.#indexOf(bytes), 0, { bytes, slot });
    }
    if (newCount > FEW_NEW_SLOTS) this.#sorted.sort((a, b) => (a.bytes < b.bytes ? -1 : 1));
  }

  /** Of the first slot that is not below these bytes. */
  #indexOf(bytes: string): number {
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#sorted[middle]?.bytes as string) < bytes) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** One query for all the ranges that were guessed empty. Gives the bytes that it brought into memory. */
export async function checkScans(sql: Sql, drafts: readonly Draft[]): Promise<number> {
  const all = drafts.filter(({ scans }) => scans).map(({ scans }) => scans as Scans);
  const wanted = all.flatMap((scans) => scans.wanted);
  if (wanted.length === 0) return 0;
  for (const range of wanted) range.limit = Math.min(range.limit, Math.ceil(ROWS_PER_ROUND / wanted.length));
  const loaded = await loadRanges(sql, wanted, Math.min(BYTES_PER_RANGE, Math.ceil(BYTES_PER_ROUND / wanted.length)));
  let from = 0;
  for (const scans of all) from = scans.checkGuesses(loaded, from);
  return loaded.flatMap(({ entries }) => entries).reduce((sum, { value }) => sum + value.length, 0);
}
