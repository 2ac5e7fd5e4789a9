import { maskCredentials } from '../credentials.ts';

/** Turns rows into the parallel arrays that `unnest` takes. */
export function columns<Item>(items: readonly Item[], ...pickers: ((item: Item) => unknown)[]): unknown[][] {
  return pickers.map((pick) => items.map(pick));
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Makes any error's text fit for a text column. */
export function storableText(text: string, maxLength = 8000): string {
  return maskCredentials(text).slice(0, maxLength).toWellFormed().replaceAll('\0', '\uFFFD');
}
