import pg from 'pg';
import { asBuffer } from '../../protocol/codec.ts';

export type WireValue = string | Buffer | null;

const byteaType = 17;
const textArrayType = 1009;
const arrayHeaderBytes = 20;

/** Text goes as text and bytes as binary. Any other object goes as JSON. */
export function toWire(value: unknown): WireValue {
  if (value === null || value === undefined) return null;
  if (value instanceof Uint8Array) return asBuffer(value);
  if (!Array.isArray(value)) return toText(value);
  return value.some((item) => item instanceof Uint8Array) ? binaryArray(value) : arrayLiteral(value);
}

function toText(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return value instanceof Date ? value.toISOString() : JSON.stringify(value);
}

function arrayLiteral(items: readonly unknown[]): string {
  const isPlainText =
    items.length > 0 && items.every((item) => typeof item === 'string') && !/["\\]/.test(items.join(''));
  return isPlainText ? `{"${items.join('","')}"}` : `{${items.map(arrayElement).join(',')}}`;
}

function arrayElement(item: unknown): string | number {
  if (typeof item === 'number') return item;
  if (item === null || item === undefined) return 'NULL';
  if (Array.isArray(item)) return arrayLiteral(item);
  if (item instanceof Uint8Array) throw new TypeError('An array of bytes must have one dimension.');
  return `"${toText(item).replace(/["\\]/g, '\\$&')}"`;
}

/** Half the size of the hex text that pg would send, and the server need not parse it. */
function binaryArray(items: readonly unknown[]): Buffer {
  let size = arrayHeaderBytes + 4 * items.length;
  for (const item of items) {
    if (item instanceof Uint8Array) size += item.length;
    else if (item !== null && item !== undefined)
      throw new TypeError('An array of bytes may hold only bytes and nulls.');
  }
  const array = Buffer.allocUnsafe(size);
  let at = 0;
  // Dimensions, a flag for nulls that the server works out for itself, element type, length, first index.
  for (const field of [1, 0, byteaType, items.length, 1]) at = array.writeInt32BE(field, at);
  for (const item of items as readonly (Uint8Array | null | undefined)[]) {
    at = array.writeInt32BE(item ? item.length : -1, at);
    if (!item) continue;
    array.set(item, at);
    at += item.length;
  }
  return array;
}

function parseNumber(text: string): number {
  const value = Number(text);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER && !text.endsWith('Infinity')) {
    throw new RangeError(`The value ${text} is too large for a number. Cast it to text.`);
  }
  return value;
}

type Parse = (text: string) => unknown;

/** Given to each pool, since pg's global parsers belong to the adopter too. */
export const resultTypes = new pg.TypeOverrides();
const parserOf = (type: number) => resultTypes.getTypeParser(type) as unknown as Parse;
const parseTextArray = parserOf(textArrayType);
const parseZonedTime = parserOf(pg.types.builtins.TIMESTAMPTZ);

function parseAs(type: number, arrayType: number, parse: Parse): void {
  const parseItems = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(parseItems) : item === null ? null : parse(item as string);
  resultTypes.setTypeParser(type, parse);
  resultTypes.setTypeParser(arrayType, (text) => parseItems(parseTextArray(text)));
}

parseAs(pg.types.builtins.INT8, 1016, parseNumber);
parseAs(pg.types.builtins.NUMERIC, 1231, parseNumber);
// pg would read these two in the time zone of the process.
parseAs(pg.types.builtins.DATE, 1182, (text) => text);
parseAs(pg.types.builtins.TIMESTAMP, 1115, (text) => parseZonedTime(text.replace(/\d(?=( BC)?$)/, '$&+00')));
