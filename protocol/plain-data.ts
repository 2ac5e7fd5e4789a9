export const MAX_DEPTH = 32;
/** For actor keys, entry keys, timer names and channels. Two of them fit one Postgres index row. */
export const MAX_KEY_BYTES = 1024;

export interface Fault {
  /** Such as `.items[2].text`; empty for the value itself. */
  path: string;
  problem: string;
}

/** Postgres refuses NUL, and msgpack turns half a surrogate pair into another character. */
export function textProblem(text: string): string | undefined {
  if (text.includes('\0')) return 'must not contain NUL';
  return text.isWellFormed() ? undefined : 'must not contain half a surrogate pair';
}

export function keyProblem(key: unknown, maxBytes = MAX_KEY_BYTES): string | undefined {
  if (typeof key !== 'string' || key === '') return 'must be a string that is not empty';
  if (key.length * 3 > maxBytes && Buffer.byteLength(key) > maxBytes) return `must be at most ${maxBytes} bytes`;
  // msgpackr drops it where its native addon is missing, which would make this another key.
  return key.startsWith('\uFEFF') ? 'must not start with a byte order mark' : textProblem(key);
}

const here = (problem: string | undefined): Fault | undefined => (problem ? { path: '', problem } : undefined);

function walk(value: unknown, depthLeft: number, fromJson: boolean): Fault | undefined {
  if (typeof value === 'string') return here(textProblem(value));
  if (typeof value === 'number') {
    if (Number.isNaN(value)) return here('must not be NaN');
    const wasRounded = fromJson && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return wasRounded ? here(`must be within ±${Number.MAX_SAFE_INTEGER}; send it as a string`) : undefined;
  }
  if (value === null || typeof value === 'boolean') return undefined;
  if (typeof value !== 'object') return here(`must be plain data, not ${typeof value}`);
  if (depthLeft === 0) return here(`must not be nested deeper than ${MAX_DEPTH} levels`);

  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const fault = walk(value[index], depthLeft - 1, fromJson);
      if (fault) return { ...fault, path: `[${index}]${fault.path}` };
    }
    return undefined;
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null) {
    if (value instanceof Uint8Array || (value instanceof Date && !Number.isNaN(value.getTime()))) return undefined;
    return here(`must be plain data, not ${value.constructor?.name ?? 'a class instance'}`);
  }
  for (const name in value) {
    const nameProblem = name === '__proto__' ? 'must not be __proto__' : textProblem(name);
    if (nameProblem) return here(`has a property name that ${nameProblem}`);
    const property = (value as Record<string, unknown>)[name];
    const fault = property === undefined ? undefined : walk(property, depthLeft - 1, fromJson);
    if (fault) return { ...fault, path: `.${name}${fault.path}` };
  }
  return undefined;
}

/** The first part of a value that would not come back the same from msgpack, or that Postgres would refuse. */
export function findFault(value: unknown): Fault | undefined {
  return value === undefined ? undefined : walk(value, MAX_DEPTH, false);
}

/** As `findFault`, and also finds numbers that parsing has rounded. */
export function findJsonFault(value: unknown): Fault | undefined {
  return walk(value, MAX_DEPTH, true);
}

/** What msgpack would give back for a value that has no fault, at a fraction of the cost. */
export function copyPlain<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return (value === 0 ? 0 : value) as Value;
  if (Array.isArray(value)) return value.map(copyPlain) as Value;
  if (value instanceof Date) return new Date(value) as Value;
  if (value instanceof Uint8Array) return Buffer.from(value) as Value;
  const copy = {} as Value;
  for (const name in value) if (value[name] !== undefined) copy[name] = copyPlain(value[name]);
  return copy;
}

/** At most its bytes as msgpack, and at least a fifteenth of them. */
export function leastSizeOf(value: unknown): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return 1 + value.length;
  let size = 1;
  if (Array.isArray(value)) for (const item of value) size += leastSizeOf(item);
  else if (typeof value === 'object') {
    for (const name in value) {
      const property = (value as Record<string, unknown>)[name];
      if (property !== undefined) size += 1 + name.length + leastSizeOf(property);
    }
  }
  return size;
}
