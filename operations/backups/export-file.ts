// The export's format: gzipped JSON Lines. docs/data.md describes it.
import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type Static, Type } from 'typebox';
import { toError } from '../../platform/errors.ts';
import { compileCheck } from '../../platform/schema.ts';
import { StartupError } from '../../platform/startup-error.ts';

export const FORMAT = 1;
const GZIP_MAGIC = 0x1f8b;
const NEWLINE = 0x0a;
const MAX_HEADER_BYTES = 64 * 1024;
const MAX_LINE_BYTES = 256 * 2 ** 20;

const HeaderSchema = Type.Object({
  hubbubExport: Type.Integer(),
  id: Type.String(),
  release: Type.String(),
  createdAt: Type.String(),
  partitions: Type.Integer({ minimum: 1 }),
  idKey: Type.String({ minLength: 1 }),
  /** The version of each set of migrations. */
  migrations: Type.Record(Type.String(), Type.Integer()),
});
export type Header = Static<typeof HeaderSchema>;
const checkHeader = compileCheck(HeaderSchema);

/** The rows that follow are this table's. */
export interface TableLine {
  schema: string;
  table: string;
  columns: string[];
}

export interface SequenceLine {
  schema: string;
  sequence: string;
  value: string;
}

/** A record of the log that had not been applied, in base64. */
export interface EventLine {
  partition: number;
  event: string;
}

export interface Trailer {
  rowCount: number;
  eventCount: number;
  /** Of all the lines before it. */
  sha256: string;
}

/** A row, which is an array of its columns' texts, is left as JSON for Postgres to parse. */
export type Line = string | TableLine | SequenceLine | EventLine;

const AGAIN = 'Use another copy of it, or export again.';
const foreign = (name: string) => new StartupError(`${name} is not a Hubbub export.`, 'Make one with `hubbub export`.');
const damaged = (name: string, cause: string) => new StartupError(`${name} is damaged (${cause}).`, AGAIN);
const cutShort = (name: string) => new StartupError(`${name} is cut short: its end is missing.`, AGAIN);

/** A browser may have unpacked the download. */
async function openUnpacked(path: string): Promise<Readable> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).catch(async (error) => {
    await file.close();
    throw error;
  });
  const bytes = file.createReadStream({ start: 0 });
  return buffer.readUInt16BE() === GZIP_MAGIC ? pipeline(bytes, createGunzip({ chunkSize: 2 ** 16 }), () => {}) : bytes;
}

/** Whole lines with their ends, many at a time. */
async function* readLines(path: string, name: string): AsyncGenerator<Buffer[]> {
  let unended: Buffer[] = [];
  let unendedBytes = 0;
  let isFirst = true;
  try {
    for await (const chunk of (await openUnpacked(path)) as AsyncIterable<Buffer>) {
      const lines: Buffer[] = [];
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        const last = chunk.subarray(start, end + 1);
        lines.push(unended.length > 0 ? Buffer.concat([...unended, last]) : last);
        [unended, unendedBytes, start, isFirst] = [[], 0, end + 1, false];
      }
      unended.push(chunk.subarray(start));
      unendedBytes += chunk.length - start;
      if (isFirst && unendedBytes > MAX_HEADER_BYTES) throw foreign(name);
      if (unendedBytes > MAX_LINE_BYTES) throw damaged(name, 'a line has no end');
      yield lines;
    }
  } catch (error) {
    if (error instanceof StartupError) throw error;
    const { code = '', message } = toError(error) as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw cutShort(name);
    if (code.startsWith('Z_')) throw damaged(name, message);
    throw new StartupError(`Cannot read ${name} (${message}).`, 'Check the path.');
  }
}

function parseObject(line: Buffer): Record<string, unknown> | undefined {
  try {
    const parsed = JSON.parse(line.toString());
    return typeof parsed === 'object' ? (parsed ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

function parseHeader(line: Buffer, name: string): Header {
  const header = parseObject(line);
  if (typeof header?.hubbubExport !== 'number') throw foreign(name);
  if (header.hubbubExport > FORMAT) {
    throw new StartupError(
      `${name} has format ${header.hubbubExport}, and this release reads up to ${FORMAT}.`,
      'Restore it with the release that wrote it, or a later one.',
    );
  }
  const fault = checkHeader(header);
  if (fault) throw damaged(name, `header${fault.path} ${fault.problem}`);
  return header as Header;
}

/** Hands over the lines between header and trailer. Only when it resolves is the file known to be whole. */
export async function readExport(
  path: string,
  take: (lines: Line[]) => unknown = () => {},
  name = path,
): Promise<Header & Trailer> {
  const hash = createHash('sha256');
  let header: Header | undefined;
  let trailer: Trailer | undefined;
  let number = 0;
  for await (const lines of readLines(path, name)) {
    const taken: Line[] = [];
    for (const line of lines) {
      number++;
      if (trailer) throw damaged(name, `line ${number} comes after the end`);
      if (!header) header = parseHeader(line, name);
      else if (line[0] === '['.charCodeAt(0)) taken.push(line.toString());
      else {
        const parsed = parseObject(line);
        if (!parsed) throw damaged(name, `line ${number} is not JSON`);
        if ('sha256' in parsed) trailer = parsed as unknown as Trailer;
        else taken.push(parsed as unknown as Line);
      }
      if (!trailer) hash.update(line);
    }
    await take(taken);
  }
  if (!header) throw foreign(name);
  if (!trailer) throw cutShort(name);
  if (trailer.sha256 !== hash.digest('hex')) throw damaged(name, 'its checksum does not match');
  return { ...header, ...trailer };
}
