// Reads named columns from a CSV, JSON or JSON Lines file.
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { StartupError } from '../../../index.ts';
import { type Columns, FileFault, type Row } from './columns.ts';
import { csvRows } from './csv.ts';
import { jsonRows } from './json.ts';

const MAX_FILE_BYTES = 64 * 2 ** 20;

function readText(path: string): string {
  let bytes: Buffer | undefined;
  try {
    if (statSync(path).size <= MAX_FILE_BYTES) bytes = readFileSync(path);
  } catch (error) {
    throw new FileFault(`it cannot be read (${(error as Error).message})`, 'Correct the path.');
  }
  if (!bytes) throw new FileFault(`it is over ${MAX_FILE_BYTES / 2 ** 20} MiB`, 'Make it smaller.');
  if (!isUtf8(bytes)) throw new FileFault('it is not UTF-8 text', 'Save it as "CSV UTF-8" or as JSON in UTF-8.');
  if (bytes.includes(0)) throw new FileFault('it contains NUL characters', 'Remove them, or save it as UTF-8.');
  return new TextDecoder().decode(bytes);
}

/** Gives `use` the rows that are not empty. A FileFault from either becomes an error that names the file. */
export function readRows<Name extends string, Result>(
  file: string | URL,
  columns: Columns<Name>,
  use: (rows: Row<Name>[]) => Result,
  pickFromJson: (document: unknown) => unknown = (document) => document,
): Result {
  const path = file instanceof URL ? fileURLToPath(file) : file;
  try {
    const text = readText(path);
    const isJson = /\.(jsonl?|ndjson)$/i.test(path) || (!/\.[ct]sv$/i.test(path) && /^\s*[[{]/.test(text));
    const rows = (isJson ? jsonRows(text, columns, pickFromJson) : csvRows(text, columns)).filter((row) =>
      Object.values<string>(row.cells).some(Boolean),
    );
    if (rows.length === 0) throw new FileFault('it has no rows', 'Add some.');
    for (const { place, cells } of rows) {
      const empty = columns.required.find((name) => !cells[name]);
      if (empty) throw new FileFault(`${place} has no ${empty}`, 'Fill it in, or remove the row.');
    }
    return use(rows);
  } catch (error) {
    throw error instanceof FileFault ? new StartupError(`${path}: ${error.message}.`, error.remedy) : error;
  }
}
