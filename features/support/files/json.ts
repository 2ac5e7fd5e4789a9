import { type Columns, cleanCell, FileFault, headingsRemedy, locate, type Row } from './columns.ts';

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parseJson(text: string): unknown {
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim());
  const isLines = lines.length > 1 && lines.every((line) => /^(\{.*\}|\[.*\])$/s.test(line.trim()));
  try {
    return isLines ? lines.map((line) => JSON.parse(line)) : JSON.parse(text);
  } catch (error) {
    const cause = (error as Error).message.replaceAll(/\s+/g, ' ');
    throw new FileFault(`it is not JSON (${cause})`, 'Remove any comments, trailing commas and code fences.');
  }
}

/** A list, a single row, or the one list of rows inside an object such as `{ "version": 2, "faq": […] }`. */
function itemsOf<Name extends string>(document: unknown, columns: Columns<Name>): unknown[] {
  if (Array.isArray(document)) return document;
  if (isObject(document) && locate(columns, Object.keys(document))) return [document];
  const lists = Object.values(document ?? {}).filter((value) => Array.isArray(value) && typeof value[0] === 'object');
  if (lists.length === 1) return lists[0] as unknown[];
  throw new FileFault('it does not hold one list of rows', `Write [{ "${columns.required.join('": …, "')}": … }].`);
}

export function jsonRows<Name extends string>(
  text: string,
  columns: Columns<Name>,
  pick: (document: unknown) => unknown,
): Row<Name>[] {
  const [first, second] = columns.required;
  return itemsOf(pick(parseJson(text)), columns).flatMap((given, index): Row<Name>[] => {
    const place = `item ${index + 1}`;
    const item = Array.isArray(given) && given.length === 2 ? { [first]: given[0], [second]: given[1] } : given;
    if (item === null || (isObject(item) && Object.keys(item).length === 0)) return [];
    const places = isObject(item) ? locate(columns, Object.keys(item)) : undefined;
    if (!places) throw new FileFault(`${place} lacks the fields ${first} and ${second}`, headingsRemedy(columns));

    const values = Object.values(item as object);
    const cellOf = (name: Name, value: unknown) => {
      if (value == null || typeof value === 'string') return cleanCell(value ?? '');
      if (Number.isSafeInteger(value)) return String(value);
      throw new FileFault(`the ${name} of ${place} is not a text`, 'Put it in quotes.');
    };
    // The first column may hold a list: several ways to ask one thing.
    const several = [values[places.find(([name]) => name === first)?.[1] as number]].flat();
    return (several.length > 0 ? several : ['']).map((one) => {
      const cells = places.map(([name, at]) => [name, cellOf(name, name === first ? one : values[at])]);
      return { place, cells: Object.fromEntries(cells) };
    });
  });
}
