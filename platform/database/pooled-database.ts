import pg from 'pg';
import { withDeadline } from '../deadline.ts';
import type { Database, Row, Statement, Transaction } from './database.ts';
import { exchange } from './exchange.ts';
import { noteLostConnection, READ_ONLY } from './failures.ts';
import { poolerOpening } from './pooler.ts';
import { resultTypes } from './values.ts';

const closeGraceMs = 2000;
const BEGIN = [{ text: 'begin' }];
const OUTDATED_PLAN = 'RevalidateCachedQuery';

/** Wraps each wait for the server. A script is given as long as it takes. */
export type Watch = <Result>(
  answer: Promise<Result>,
  client: pg.Client,
  kind: 'statements' | 'script',
) => Promise<Result>;

/** The one adapter behind both drivers, which differ only in what pg's connections lead to. */
export class PooledDatabase implements Database {
  protected readonly pool: pg.Pool;
  readonly #watch: Watch;
  readonly #clients = new Set<pg.Client>();
  readonly #running = new Set<Promise<unknown>>();
  /** Why a connection broke between two statements. pg would only say that it is "not queryable". */
  readonly #losses = new WeakMap<pg.Client, Error>();
  #closed: Promise<void> | undefined;

  constructor(config: pg.PoolConfig, watch: Watch = (answer) => answer) {
    this.#watch = watch;
    this.pool = new pg.Pool({ ...config, types: resultTypes });
    // The pool drops an idle connection that breaks, and nobody was waiting on it.
    this.pool.on('error', () => {});
    this.pool.on('connect', (client) => {
      this.#clients.add(client);
      client.on('error', (error) => this.#losses.set(client, this.#losses.get(client) ?? error));
      client.on('end', () => this.#clients.delete(client));
    });
  }

  query<Result = Row>(text: string, params?: readonly unknown[]): Promise<Result[]> {
    return this.#withClient(async (client) => {
      if (poolerOpening(client)) return (await this.#sendTransaction(client, [{ text, params }]))[0] as Result[];
      const send = () => this.#sendOne(client, { text, params });
      // A rebuild may have changed the type of a column that a prepared statement gives. Nothing has run then.
      const result = await send().catch((error) => (error.routine === OUTDATED_PLAN ? send() : Promise.reject(error)));
      return result.rows;
    });
  }

  batch(statements: readonly Statement[]): Promise<Row[][]> {
    return this.#withClient((client) => this.#sendTransaction(client, statements));
  }

  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.#withClient(async (client) => {
      let ended = false;
      let previous: Promise<unknown> = Promise.resolve();
      let firstError: unknown;
      const inTurn = <Answer>(send: () => Promise<Answer>): Promise<Answer> => {
        if (ended) return Promise.reject(new Error('The transaction has already ended.'));
        const answer = previous.then(send);
        previous = answer.catch((error) => {
          firstError ??= error;
        });
        return answer;
      };

      await this.#watch(client.query(poolerOpening(client)?.script ?? 'begin'), client, 'statements');
      let result: Result;
      try {
        result = await work({
          query: (text, params) => inTurn(async () => (await this.#sendOne(client, { text, params })).rows),
          script: (text) => inTurn(async () => void (await this.#watch(client.query(text), client, 'script'))),
        });
      } finally {
        ended = true;
        await previous;
      }
      // After an error that `work` swallowed, the server answers COMMIT by rolling back.
      const { command } = await this.#sendOne(client, { text: 'commit' });
      if (command !== 'COMMIT') throw firstError;
      return result;
    });
  }

  /** Lets running calls finish for a moment, then cuts them off. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      await withDeadline(Promise.allSettled(this.#running), closeGraceMs).catch(() => {});
      void this.pool.end();
      for (const client of this.#clients) client.connection.stream.destroy();
    })();
    return this.#closed;
  }

  #send(client: pg.Client, statements: readonly Statement[]): Promise<pg.QueryResult[]> {
    const loss = this.#losses.get(client);
    return loss ? Promise.reject(loss) : this.#watch(exchange(client, statements), client, 'statements');
  }

  async #sendTransaction(client: pg.Client, statements: readonly Statement[]): Promise<Row[][]> {
    const opening = poolerOpening(client)?.statements ?? BEGIN;
    const results = await this.#send(client, [...opening, ...statements, { text: 'commit' }]);
    return results.slice(opening.length, -1).map((result) => result.rows);
  }

  async #sendOne(client: pg.Client, statement: Statement): Promise<pg.QueryResult> {
    const [result] = await this.#send(client, [statement]);
    return result as pg.QueryResult;
  }

  async #withClient<Result>(use: (client: pg.Client) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Error('The database is closed.');
    const running = this.#borrow(use);
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  async #borrow<Result>(use: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const client = await this.pool.connect().catch((error) => {
      noteLostConnection(error);
      throw error;
    });
    let sound = true;
    try {
      return await use(client);
    } catch (error) {
      // A new connection may lead to the new primary, or no longer be read-only.
      sound = (await this.#recover(client)) && (error as pg.DatabaseError | undefined)?.code !== READ_ONLY;
      if (!sound) noteLostConnection(error);
      throw error;
    } finally {
      client.release(!sound || client.getTransactionStatus() !== 'I');
    }
  }

  /** Tells a refused statement from a broken connection, and ends the transaction if there is one. */
  async #recover(client: pg.Client): Promise<boolean> {
    try {
      // pg reports an error before the server has said what state it left, so an empty query comes first.
      await this.#watch(client.query(''), client, 'statements');
      if (client.getTransactionStatus() !== 'I') await this.#sendOne(client, { text: 'rollback' });
      return true;
    } catch {
      return false;
    }
  }
}
