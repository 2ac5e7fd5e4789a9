import { type Options, parse } from 'csv-parse/sync';
import { type Columns, cleanCell, FileFault, headingsRemedy, locate, type Row } from './columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** Titles and notes may come before the headings. */
const HEADING_WITHIN_LINES = 50;
const OPTIONS: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
};

/** The delimiter is the one that makes a line read as the headings. */
function findHeadings<Name extends string>(lines: readonly string[], columns: Columns<Name>) {
  for (const [index, line] of lines.slice(0, HEADING_WITHIN_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const [headings = []] = parse(line, { ...OPTIONS, delimiter, skip_records_with_error: true });
      const places = locate(columns, headings);
      if (places) return { lineCount: index + 1, delimiter, places, headings };
    }
  }
  throw new FileFault(`no line names the columns ${columns.required.join(' and ')}`, headingsRemedy(columns));
}

export function csvRows<Name extends string>(text: string, columns: Columns<Name>): Row<Name>[] {
  const lines = text.split(/\r\n?|\n/);
  const { lineCount, delimiter, places, headings } = findHeadings(lines, columns);
  const rows: Row<Name>[] = [];
  const width = headings.findLastIndex((heading) => heading.trim()) + 1;
  let nextLine = lineCount + 1;

  function take(record: string[], { lines: linesRead }: { lines: number }): null {
    const place = `line ${nextLine}`;
    const ownLines = lines.slice(nextLine - 1, lineCount + linesRead);
    // A stray quote, as in 5" screen, is harmless on one line. Over several it has swallowed other rows.
    if (ownLines.length > 1) parse(ownLines.join('\n'), { ...OPTIONS, delimiter, relax_quotes: false, trim: true });
    nextLine += ownLines.length;
    if (record.slice(width).some((cell) => cell.trim())) {
      const remedy = `Put quotes around a cell that contains ${JSON.stringify(delimiter)}.`;
      throw new FileFault(`${place} has more cells than there are headings`, remedy);
    }
    // Files that were joined repeat their headings.
    if (places.every(([, at]) => cleanCell(record[at]) === cleanCell(headings[at]))) return null;
    const cells = Object.fromEntries(places.map(([name, at]) => [name, cleanCell(record[at])]));
    rows.push({ place, cells: cells as Row<Name>['cells'] });
    return null;
  }
  try {
    parse(lines.slice(lineCount).join('\n'), { ...OPTIONS, delimiter, on_record: take });
  } catch (error) {
    if (error instanceof FileFault) throw error;
    throw new FileFault(`the quotes from line ${nextLine} on do not pair up`, 'Write a quote inside a cell twice.');
  }
  return rows;
}
