import type { Statement } from './database.ts';
import { prepared } from './prepared.ts';

/** For each column: its SQL type, and how to get it from an item. */
export type Shape<Item> = Record<string, [type: string, pick: (item: Item) => unknown]>;

/**
 * One statement over many items, or none if there are no items. `write` is given a from-item named `given`
 * that has the shape's columns, in order.
 */
export function bulk<Item>(items: readonly Item[], shape: Shape<Item>, write: (given: string) => string): Statement[] {
  if (items.length === 0) return [];
  const parts = Object.values(shape);
  const arrays = parts.map(([type], index) => `$${index + 1}::${type}[]`);
  return [
    {
      text: write(`unnest(${arrays.join(', ')}) as given(${Object.keys(shape).join(', ')})`),
      params: parts.map(([, pick]) => items.map(pick)),
    },
  ];
}

/** Inserts the items into the columns that the shape names. */
export function bulkInsert<Item>(
  table: string,
  items: readonly Item[],
  shape: Shape<Item>,
  onConflict = '',
): Statement[] {
  return bulk(items, shape, (given) =>
    prepared(`insert into ${table} (${Object.keys(shape).join(', ')}) select * from ${given} ${onConflict}`),
  );
}
