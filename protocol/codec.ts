import { type Options, Packr } from 'msgpackr';

// Standard msgpack only, so that other languages can read what is stored. Undefined properties are left out.
const options = {
  useRecords: false,
  variableMapSize: true,
  structuredClone: false,
  copyBuffers: true,
  encodeUndefinedAsNil: true,
  skipValues: [undefined],
  useToJSON: false,
  int64AsType: 'auto',
} as const;
const codec = new Packr(options as Options);
const viewingCodec = new Packr({ ...options, copyBuffers: false } as Options);

/** The result is a view of a buffer that the whole thread shares: use `detach` before keeping or posting it. */
export function encode(value: unknown): Buffer {
  return codec.pack(value);
}

export function decode<Value = unknown>(bytes: Uint8Array): Value {
  return codec.unpack(bytes) as Value;
}

/** As `decode`, but the bytes inside the result are views of the input. */
export function decodeViews<Value>(bytes: Uint8Array): Value {
  return viewingCodec.unpack(bytes) as Value;
}

/** A copy that owns its memory. Posting a view to another thread would copy everything behind it. */
export function detach(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copy.set(bytes);
  return copy;
}

/** A Buffer that has crossed threads is a plain Uint8Array, which kafkajs and ioredis would turn into text. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The bytes of these strings in a row, as msgpack has them. SQL narrows by them, and the decoded value decides. */
export const packedRun = (...texts: string[]): Buffer => Buffer.concat(texts.map((text) => detach(encode(text))));
