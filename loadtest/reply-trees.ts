import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';

export interface Post {
  id: string;
  /** Undefined for a root. */
  parentId: string | undefined;
}

const plain = (cell: string) => cell.toLowerCase().replaceAll(/[^a-z]/g, '');

/** Reads a CSV file with the columns id and parent_id into threads. In each, parents come before their replies. */
export function readThreads(path: string): Post[][] {
  const rows: string[][] = parse(new TextDecoder().decode(readFileSync(path)), {
    delimiter: [',', ';', '\t'],
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    trim: true,
  });
  const headerIndex = rows.findIndex((row) => ['id', 'parentid'].every((name) => row.map(plain).includes(name)));
  const header = rows[headerIndex]?.map(plain);
  if (!header) throw new Error(`${path} needs a header row with the columns id and parent_id, in UTF-8.`);

  const repliesTo = new Map<string | undefined, Post[]>();
  const rowOf = new Map<string, number>();
  for (const [index, row] of rows.entries()) {
    if (index <= headerIndex || row.every((cell) => cell === '')) continue;
    const [id = '', parent = ''] = ['id', 'parentid'].map((name) => row[header.indexOf(name)]);
    if (!id || rowOf.has(id)) throw new Error(`${path}, row ${index + 1}: the id is ${id ? 'used twice' : 'missing'}.`);
    rowOf.set(id, index + 1);
    const parentId = parent === '' || parent === '0' ? undefined : parent;
    if (!repliesTo.get(parentId)?.push({ id, parentId })) repliesTo.set(parentId, [{ id, parentId }]);
  }

  const threads = (repliesTo.get(undefined) ?? []).map((root) => {
    const thread = [root];
    for (const post of thread) {
      rowOf.delete(post.id);
      for (const reply of repliesTo.get(post.id) ?? []) thread.push(reply);
    }
    return thread;
  });
  for (const [id, row] of rowOf)
    throw new Error(`${path}, row ${row}: the parents of ${id} lead to no root in the file.`);
  return threads;
}
