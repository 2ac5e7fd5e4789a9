// Parsing and checking what a request brings.
import { isUtf8 } from 'node:buffer';
import type { FastifyInstance } from 'fastify';
import type { TObject, TSchema } from 'typebox';
import { toError } from '../../platform/errors.ts';
import { closed, compileCheck } from '../../platform/schema.ts';
import { type Problem, problem } from '../../protocol/errors.ts';
import { type Fault, findJsonFault } from '../../protocol/plain-data.ts';

export const MAX_BODY_BYTES = 64 * 1024;
const NUMBER = /^-?\d+(\.\d+)?$/;

export function invalidInput(part: string, { path, problem: what }: Fault): Problem {
  const field = (part + path).slice(0, 200);
  return problem('invalid_request', `${field} ${what}.`, { field });
}

export function parseJson(bytes: Buffer, part: string): unknown {
  if (!isUtf8(bytes)) throw problem('invalid_json', `The ${part} is not UTF-8.`, { field: part });
  try {
    return JSON.parse(bytes.toString());
  } catch (error) {
    throw problem('invalid_json', `The ${part} is not JSON: ${toError(error).message}`, { field: part });
  }
}

/** Bodies stay bytes until the caller is known to be allowed. */
export function keepBodiesRaw(server: FastifyInstance): void {
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_, bytes, done) => done(null, bytes));
}

export function checker(part: string, schema: TSchema): (value: unknown) => unknown {
  const check = compileCheck(schema);
  return (value) => {
    const fault = findJsonFault(value) ?? check(value);
    if (fault) throw invalidInput(part, fault);
    return value;
  };
}

/** No body reads as `{}`. */
export function parseBody(bytes: unknown, contentType: string | undefined): unknown {
  if (!(bytes instanceof Buffer) || bytes.length === 0) return {};
  if (!/^application\/json\s*(;|$)/i.test(contentType ?? '')) {
    throw problem('unsupported_media_type', 'Send the body with "Content-Type: application/json".');
  }
  return parseJson(bytes, 'body');
}

export function bodyReader(schema: TSchema): (bytes: unknown, contentType: string | undefined) => unknown {
  const check = checker('body', closed(schema));
  return (bytes, contentType) => check(parseBody(bytes, contentType));
}

function fromText(text: unknown, type: unknown): unknown {
  if (type === 'array') return [text].flat();
  if (typeof text !== 'string') return text;
  if (type === 'boolean' && (text === 'true' || text === 'false')) return text === 'true';
  return (type === 'integer' || type === 'number') && NUMBER.test(text) ? Number(text) : text;
}

/** For the path and the query: converts text to each property's type, fills in defaults and ignores other names. */
export function textReader(part: string, schema: TObject): (given: unknown) => unknown {
  const check = checker(part, schema);
  const properties = Object.entries(schema.properties) as [string, { type?: string; default?: unknown }][];
  return (given) => {
    const values: Record<string, unknown> = {};
    for (const [name, property] of properties) {
      const text = (given as Record<string, unknown>)[name];
      const value = text === undefined ? property.default : fromText(text, property.type);
      if (value !== undefined) values[name] = value;
    }
    return check(values);
  };
}

/** The same text for the same JSON value, whatever the order of its properties. */
export function canonicalJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${canonicalJson((value as Record<string, unknown>)[name])}`).join(',')}}`;
}
