// All that the admin commands print goes through here, since much of it is users' text.

/** Controls, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const LONGEST_CELL = 100;

export interface OutputOptions {
  json?: boolean;
}

/** One line. The escapes are JSON's, so JSON stays the same JSON. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

const asText = (value: unknown) => (typeof value === 'string' ? value : value == null ? '-' : JSON.stringify(value));

/** Columns under their headings. Long cells of the last column are cut; `--json` has them whole. */
export function table(headings: string[], rows: unknown[][]): string[] {
  const cells = [headings, ...rows].map((row) => row.map((value) => printable(asText(value))));
  const widths = headings.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const cut = (cell: string) => (cell.length > LONGEST_CELL ? `${cell.slice(0, LONGEST_CELL).toWellFormed()}…` : cell);
  return cells.map((row) =>
    row.map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cut(cell))).join('  '),
  );
}

/** A line for each field that has a value. */
export function fields(values: Record<string, unknown>): string[] {
  const given = Object.entries(values).filter(([, value]) => value != null);
  const width = Math.max(...given.map(([name]) => name.length));
  return given.map(([name, value]) => `${name.padEnd(width)}  ${asText(value)}`);
}

export const moreLine = (nextCursor: string | null): string[] =>
  nextCursor ? [`More: add --cursor ${nextCursor}`] : [];

export function print(answer: unknown, { json }: OutputOptions, describe: () => string[]): void {
  const lines = json ? JSON.stringify(answer, null, 2).split('\n') : describe();
  console.log(lines.map(printable).join('\n'));
}
