import pg from 'pg';
import type { Statement } from './database.ts';
import { toWire, type WireValue } from './values.ts';

const maxParameterCount = 65_535;

type Callback = (error: Error | null | undefined, results: pg.QueryResult | pg.QueryResult[]) => void;

/**
 * Statements sent in one write and closed by one Sync, so that the server skips all that follow an error.
 * pg's own pipeline mode syncs after each statement and goes on past one that it failed to send, so a COMMIT at
 * the end of it can commit part of a batch.
 */
class Exchange extends pg.Query {
  readonly #statements: { text: string; values: WireValue[] }[];

  constructor(statements: readonly Statement[], callback: Callback) {
    super({ text: '', queryMode: 'extended', callback } as pg.QueryConfig);
    // Whatever can throw does so here, before the first byte is sent.
    this.#statements = statements.map(({ text, params = [] }) => {
      if (params.length > maxParameterCount) {
        throw new RangeError(`A statement takes at most ${maxParameterCount} parameters. Pass arrays to unnest.`);
      }
      // The server gives no result for an empty statement, which would shift those of the others.
      if (!text.trim()) throw new TypeError('A statement is empty.');
      return { text, values: params.map(toWire) };
    });
  }

  /** Called by pg.Query with the socket corked. */
  prepare(connection: pg.Connection): void {
    for (const { text, values } of this.#statements) {
      connection.parse({ name: '', text, types: [] }, true);
      connection.bind({ values }, true);
      connection.describe({ type: 'P' }, true);
      connection.execute({}, true);
    }
    connection.sync();
  }
}

/** One round trip. Gives a result for each statement. */
export function exchange(client: pg.ClientBase, statements: readonly Statement[]): Promise<pg.QueryResult[]> {
  return new Promise((resolve, reject) => {
    client.query(new Exchange(statements, (error, results) => (error ? reject(error) : resolve([results].flat()))));
  });
}
