export interface Columns<Name extends string> {
  /** The headings under which each may come, best first, in lower case and without spaces or marks. */
  headings: Record<Name, readonly string[]>;
  required: readonly [Name, Name];
}

export interface Row<Name extends string> {
  /** Such as "line 4". */
  place: string;
  /** Trimmed, and empty where the file has nothing. */
  cells: Record<Name, string>;
}

export class FileFault extends Error {
  readonly remedy: string;

  constructor(problem: string, remedy: string) {
    super(problem);
    this.remedy = remedy;
  }
}

const plain = (heading: string) =>
  heading
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, '');

/** Where each column is among these headings, -1 if absent. Undefined if a required one is. */
export function locate<Name extends string>(columns: Columns<Name>, headings: readonly string[]) {
  const given = headings.map(plain);
  const places = Object.entries<readonly string[]>(columns.headings).map(([name, known]) => {
    const heading = known.find((candidate) => given.includes(candidate));
    return [name as Name, heading ? given.indexOf(heading) : -1] as const;
  });
  if (places.some(([name, at]) => at < 0 && columns.required.includes(name))) return undefined;
  const twice = places.find(([, at]) => at >= 0 && given.lastIndexOf(given[at] as string) !== at);
  if (twice) throw new FileFault(`two columns are named "${headings[twice[1]]?.trim()}"`, 'Rename or remove one.');
  return places;
}

export const cleanCell = (cell = ''): string => cell.replaceAll(/\r\n?/g, '\n').trim();

export const headingsRemedy = <Name extends string>({ headings, required }: Columns<Name>): string =>
  `Name ${required.map((name) => `one ${headings[name].slice(0, 3).join(' or ')}`).join(', and ')}.`;
