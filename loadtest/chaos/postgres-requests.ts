/** What a client sends in one go: the bytes, and each statement that they run. */
export interface PostgresRequest {
  bytes: Buffer;
  /** `at` is where its Bind message begins, and `values` is that message. */
  statements: { text: string; at: number; values: Buffer }[];
}

const HEADER_BYTES = 5;
const [PARSE, BIND, SYNC, QUERY, TERMINATE] = Buffer.from('PBSQX');

/** Cuts one connection's bytes into requests, and remembers its prepared statements. There must be no TLS or password. */
export class RequestReader {
  readonly #textOf = new Map<string, string>();
  #bytes: Buffer = Buffer.alloc(0);
  #at = 0;
  #statements: PostgresRequest['statements'] = [];

  *read(chunk: Buffer): Generator<PostgresRequest> {
    this.#bytes = Buffer.concat([this.#bytes, chunk]);
    while (this.#at + HEADER_BYTES <= this.#bytes.length) {
      const [bytes, at] = [this.#bytes, this.#at];
      const type = bytes.readUInt8(at);
      // The start-up message has no type, and so begins with the high byte of its length.
      const end = type === 0 ? bytes.readUInt32BE(at) : at + 1 + bytes.readUInt32BE(at + 1);
      if (end > bytes.length) return;
      this.#at = end;
      if (type === PARSE) this.#textOf.set(...twoStrings(bytes, at + HEADER_BYTES));
      if (type === BIND) {
        const [, name] = twoStrings(bytes, at + HEADER_BYTES);
        this.#statements.push({ text: this.#textOf.get(name) ?? '', at, values: bytes.subarray(at, end) });
      }
      if (![0, SYNC, QUERY, TERMINATE].includes(type)) continue;
      this.#bytes = bytes.subarray(end);
      this.#at = 0;
      yield { bytes: bytes.subarray(0, end), statements: this.#statements.splice(0) };
    }
  }
}

function twoStrings(bytes: Buffer, at: number): [string, string] {
  const between = bytes.indexOf(0, at);
  return [bytes.toString('utf8', at, between), bytes.toString('utf8', between + 1, bytes.indexOf(0, between + 1))];
}

/** Where the request asks for COMMIT, if it does. */
export const commitAt = ({ statements }: PostgresRequest): number | undefined =>
  statements.find(({ text }) => text === 'commit')?.at;

export const isBatch = (request: PostgresRequest): boolean =>
  commitAt(request) !== undefined && request.statements.some(({ text }) => text.includes('hubbub.fence'));

/** Projections hold their transactions open, and commit in a request of its own. */
export const isLoneCommit = (request: PostgresRequest): boolean =>
  commitAt(request) !== undefined && request.statements.length === 1;
