import type { Sql, Statement } from './database.ts';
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

/**
 * Deletes the rows whose primary key is in the shape, which nobody else may be updating. Each is looked up in the index:
 * given a join, the planner scans a table whose statistics say that it is empty.
 */
export function bulkDelete<Item>(table: string, items: readonly Item[], shape: Shape<Item>): Statement[] {
  const sameKey = Object.keys(shape).map((column) => `${column} = given.${column}`);
  return bulk(items, shape, (given) =>
    prepared(`delete from ${table} where ctid = any(array(
      select found.ctid from ${given}, lateral (select ctid from ${table} where ${sameKey.join(' and ')} limit 1) found))`),
  );
}

export const ROWS_PER_DELETE = 10_000;

/** Deletes a bounded number of the rows whose `ctid` the query selects. Gives whether there may be more. */
export async function deleteSome(sql: Sql, table: string, selectRows: string, params: unknown[]): Promise<boolean> {
  const [deleted] = await sql.query<{ count: number }>(
    `with gone as (delete from ${table} where ctid = any(array(${selectRows} limit ${ROWS_PER_DELETE})) returning 1)
     select count(*) from gone`,
    params,
  );
  return deleted?.count === ROWS_PER_DELETE;
}

export async function runAll(tx: Sql, statements: readonly Statement[]): Promise<void> {
  for (const { text, params } of statements) await tx.query(text, params);
}

/** One statement whose parameter is the list, or none if that is empty. */
export const whereAny = (text: string, values: readonly unknown[]): Statement[] =>
  values.length > 0 ? [{ text, params: [values] }] : [];
