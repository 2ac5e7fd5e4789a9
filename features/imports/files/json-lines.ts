// The adopter writes this file and can correct it, so a bad line stops the import.
import { closed, compileCheck, findFault, keyProblem, type Static } from '../../../index.ts';
import { GivenExtras } from '../../comments/index.ts';
import { BrokenFile, type Entry } from './entries.ts';
import { parseTime, shortName } from './values.ts';

const MAX_LINE_LENGTH = 8 * 2 ** 20;
const ONE_A_LINE = 'Write one JSON object on each line.';
const FIELDS = {
  comment:
    'id target link parentId authorId authorName authorPicture text html attachments data status createdAt editedAt',
  like: 'userId commentId target createdAt',
  follow: 'userId followedId createdAt',
};
const STATUSES = ['visible', 'held', 'hidden', 'deleted'] as const;
const DROPPED = /^(author|user)?(email|ip)(address)?$/;

/** With the longest text, a record must still fit a batch. */
const MAX_EXTRAS_BYTES = 16 * 1024;
const checkExtras = compileCheck(closed(GivenExtras));

const plain = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');
const KNOWN = new Map(Object.entries(FIELDS).map(([type, names]) => [type, `type ${names}`.split(' ').map(plain)]));

class Line {
  readonly number: number;
  readonly #values = new Map<string, unknown>();

  constructor(number: number, object: object) {
    this.number = number;
    for (const [name, value] of Object.entries(object)) {
      if (value === null || DROPPED.test(plain(name))) continue;
      if (this.#values.has(plain(name))) this.refuse(`${name} is given twice`, 'Keep one.');
      this.#values.set(plain(name), value);
    }
  }

  refuse(problem: string, remedy = 'docs/import.md lists the fields.'): never {
    throw new BrokenFile(this.number, problem, remedy);
  }

  type(): string {
    const type = this.text('type')?.trim().toLowerCase() ?? 'comment';
    const known = KNOWN.get(type) ?? this.refuse('type must be comment, like or follow');
    const unknown = [...this.#values.keys()].find((name) => !known.includes(name));
    if (unknown === undefined) return type;
    const names = FIELDS[type as keyof typeof FIELDS].replaceAll(' ', ', ');
    return this.refuse(`a ${type} has no field "${unknown.slice(0, 100)}"`, `Its fields are type, ${names}.`);
  }

  text(name: string): string | undefined {
    const value = this.#values.get(plain(name));
    return value === undefined || typeof value === 'string' ? value : this.refuse(`${name} must be a string`);
  }

  optionalKey(name: string, maxBytes = 256): string | undefined {
    const value = this.#values.get(plain(name));
    if (value === undefined || value === '') return undefined;
    if (Number.isSafeInteger(value)) return (value as number).toString();
    if (typeof value === 'number') this.refuse(`${name} is a number that JSON would round`, 'Write it as a string.');
    const problem = keyProblem(value, maxBytes);
    return problem ? this.refuse(`${name} ${problem}`) : (value as string);
  }

  key(name: string, maxBytes?: number): string {
    return this.optionalKey(name, maxBytes) ?? this.refuse(`${name} is missing`);
  }

  time(name: string): number {
    const value = this.#values.get(plain(name)) ?? this.refuse(`${name} is missing`);
    return (
      parseTime(typeof value === 'string' ? value : '') ??
      this.refuse(`${name} is not a time from 1970 to now with its zone`, 'Write it like 2020-01-31T09:30:00Z.')
    );
  }

  /** The server checks them against its config. */
  extras(): Static<typeof GivenExtras> | undefined {
    const given = ['attachments', 'data'].map((name) => [name, this.#values.get(name)]);
    const filled = given.filter(([, value]) => value !== undefined && !['[]', '{}'].includes(JSON.stringify(value)));
    if (filled.length === 0) return undefined;
    const extras = Object.fromEntries(filled);
    const fault = findFault(extras) ?? checkExtras(extras);
    if (fault) this.refuse(`${fault.path.slice(1)} ${fault.problem}`);
    return Buffer.byteLength(JSON.stringify(extras)) <= MAX_EXTRAS_BYTES
      ? extras
      : this.refuse('attachments and data are too long');
  }

  /** The name of the one that it has. */
  either(first: string, second: string): string {
    const [name, other] = [first, second].filter((one) => this.#values.has(plain(one)));
    return name && !other ? name : this.refuse(`it needs either ${first} or ${second}`);
  }
}

function readComment(line: Line): Entry {
  const given = line.text('status')?.trim().toLowerCase() || 'visible';
  const status = STATUSES.find((one) => one === given) ?? line.refuse(`status must be one of ${STATUSES.join(', ')}`);
  const extras = line.extras();
  const isTextless = status === 'deleted' || (extras && (line.text('text') ?? line.text('html')) === undefined);
  const body = isTextless ? undefined : line.either('text', 'html');
  const isLinked = line.either('target', 'link') === 'link';
  return {
    kind: 'comments',
    line: line.number,
    id: line.key('id'),
    parentId: line.optionalKey('parentId'),
    on: isLinked ? { link: line.key('link', 8192) } : { target: line.key('target', 512) },
    author: {
      id: line.key('authorId'),
      isUser: true,
      name: shortName(line.text('authorName')),
      picture: line.optionalKey('authorPicture', 2048),
    },
    text: (body && line.text(body)) ?? '',
    isHtml: body === 'html',
    extras,
    status,
    createdAt: line.time('createdAt'),
    editedAt: line.optionalKey('editedAt') === undefined ? undefined : line.time('editedAt'),
  };
}

function readLine(text: string, number: number): Entry {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new BrokenFile(number, `it is not JSON (${(error as Error).message})`, ONE_A_LINE);
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    throw new BrokenFile(number, 'it is not a JSON object', ONE_A_LINE);
  const line = new Line(number, value);
  const type = line.type();
  if (type === 'comment') return readComment(line);
  const mark = { line: number, userId: line.key('userId'), createdAt: line.time('createdAt') };
  if (type === 'like') {
    return line.either('commentId', 'target') === 'target'
      ? { kind: 'target-likes', ...mark, of: line.key('target', 512) }
      : { kind: 'comment-likes', ...mark, of: line.key('commentId') };
  }
  const of = line.key('followedId');
  if (of !== mark.userId) return { kind: 'follows', ...mark, of };
  return { kind: 'left-out', line: number, of: 'follows', reason: 'the user follows themselves' };
}

export async function* readJsonLines(pieces: AsyncIterable<string>, skippedLines: number): AsyncGenerator<Entry> {
  let number = skippedLines;
  let rest = '';
  for await (const piece of pieces) {
    // A CR at the end may be half of a CRLF.
    const lines = /[\r\n]/.test(piece) ? (rest + piece).split(/\r\n|\r(?!$)|\n/) : [rest + piece];
    rest = lines.pop() ?? '';
    for (const text of lines) {
      number++;
      if (text.trim()) yield readLine(text.trim(), number);
    }
    if (rest.length > MAX_LINE_LENGTH)
      throw new BrokenFile(number + 1, `the line has over ${MAX_LINE_LENGTH} characters`, ONE_A_LINE);
  }
  if (rest.trim()) yield readLine(rest.trim(), number + 1);
}
