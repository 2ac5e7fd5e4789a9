import pg from 'pg';
import type { Statement } from './database.ts';
import { poolerOpening } from './pooler.ts';
import { ENTER_PREPARED, LEAVE_PREPARED, preparedName } from './prepared.ts';
import { toWire, type WireValue } from './values.ts';

const maxParameterCount = 65_535;

type Callback = (error: Error | null | undefined, results: pg.QueryResult | pg.QueryResult[]) => void;

interface Step {
  text: string;
  name: string;
  values: WireValue[];
}

const stepOf = (text: string, values: WireValue[] = []): Step => ({ text, name: preparedName(text), values });
const enter = stepOf(ENTER_PREPARED);
const leave = stepOf(LEAVE_PREPARED);
const isAsked = (step: Step | undefined) => step !== enter && step !== leave;

/** A table can grow a thousandfold before it is analysed, which is all that would make Postgres plan again. */
const FIRST_PLAN_LIFETIME_MS = 10_000;
const LONGEST_PLAN_LIFETIME_MS = 60_000;
const parsedBy = new WeakMap<pg.Client, { names: Set<string>; lifetimeMs: number; until: number }>();

/** The prepared statements that a connection is known to have. */
function parsedOn(client: pg.Client, isInTransaction: boolean): Set<string> {
  const known = parsedBy.get(client);
  if (known && (isInTransaction || performance.now() < known.until)) return known.names;
  const names = new Set<string>();
  const lifetimeMs = known ? Math.min(2 * known.lifetimeMs, LONGEST_PLAN_LIFETIME_MS) : FIRST_PLAN_LIFETIME_MS;
  parsedBy.set(client, { names, lifetimeMs, until: performance.now() + lifetimeMs });
  return names;
}

/** Whatever can throw does so here, before the first byte is sent. */
function planSteps(statements: readonly Statement[], isInTransaction: boolean): Step[] {
  const steps: Step[] = [];
  let isInRun = false;
  for (const { text, params = [] } of statements) {
    if (params.length > maxParameterCount) {
      throw new RangeError(`A statement takes at most ${maxParameterCount} parameters. Pass arrays to unnest.`);
    }
    // The server gives no result for an empty statement, which would shift those of the others.
    if (!text.trim()) throw new TypeError('A statement is empty.');
    const step = stepOf(text, params.map(toWire));
    if (isInRun !== (step.name !== '')) steps.push(isInRun ? leave : enter);
    isInRun = step.name !== '';
    steps.push(step);
  }
  return isInRun && isInTransaction ? [...steps, leave] : steps;
}

/**
 * Statements sent in one write and closed by one Sync, so that the server skips all that follow an error.
 * pg's own pipeline mode syncs after each statement and goes on past one that it failed to send, so a COMMIT at
 * the end of it can commit part of a batch.
 */
class Exchange extends pg.Query {
  readonly #steps: Step[];
  /** Undefined where statements may have no names. */
  readonly #parsed: Set<string> | undefined;

  constructor(steps: Step[], parsed: Set<string> | undefined, callback: Callback) {
    super({ text: '', queryMode: 'extended', callback } as pg.QueryConfig);
    this.#steps = steps;
    this.#parsed = parsed;
  }

  /** Called by pg.Query with the socket corked. */
  prepare(connection: pg.Connection): void {
    for (const step of this.#steps) {
      const { text, values } = step;
      const name = this.#parsed ? step.name : '';
      if (!this.#parsed?.has(name)) {
        if (name) {
          connection.close({ type: 'S', name }, true);
          this.#parsed?.add(name);
        }
        connection.parse({ name, text, types: [] }, true);
      }
      connection.bind({ statement: name, values }, true);
      if (isAsked(step)) connection.describe({ type: 'P' }, true);
      connection.execute({}, true);
    }
    connection.sync();
  }
}

/** One round trip. Gives a result for each statement. */
export function exchange(client: pg.Client, statements: readonly Statement[]): Promise<pg.QueryResult[]> {
  return new Promise((resolve, reject) => {
    const isInTransaction = client.getTransactionStatus() !== 'I';
    const steps = planSteps(statements, isInTransaction);
    const parsed = poolerOpening(client) ? undefined : parsedOn(client, isInTransaction);
    const answer: Callback = (error, results) => {
      if (!error) return resolve([results].flat().filter((_, index) => isAsked(steps[index])));
      // The server may have skipped a Parse, or the statement may no longer fit its tables.
      parsed?.clear();
      reject(error);
    };
    client.query(new Exchange(steps, parsed, answer));
  });
}
