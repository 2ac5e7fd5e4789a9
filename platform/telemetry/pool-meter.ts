// Measures the use of a database pool in shared memory, so that a scrape can read a worker's while that is busy or hung.
import { preciseNow } from '../clock.ts';
import type { Database, Sql } from '../database/database.ts';
import { isWriteRefusal } from '../database/failures.ts';
import type { Metrics, Sample } from './metrics.ts';

export const EMBEDDED_POOL_SIZE = 1;
const SLOW_QUERY_MS = 250;

const SLOTS = ['size', 'callers', 'changedAt', 'busyMs', 'queries', 'slowQueries', 'refusedWrites'] as const;
type Slot = (typeof SLOTS)[number];

class Counts {
  readonly #numbers: Float64Array;

  constructor(memory: SharedArrayBuffer) {
    this.#numbers = new Float64Array(memory);
  }

  get(slot: Slot): number {
    return this.#numbers[SLOTS.indexOf(slot)] as number;
  }

  set(slot: Slot, value: number): void {
    this.#numbers[SLOTS.indexOf(slot)] = value;
  }

  get inUse(): number {
    return Math.min(this.get('callers'), this.get('size'));
  }

  busyMsAt(now: number): number {
    return this.get('busyMs') + this.inUse * (now - this.get('changedAt'));
  }

  setCallers(count: number): void {
    const now = preciseNow();
    const busyMs = this.busyMsAt(now);
    // In this order, a reader in between sees too little, never too much.
    this.set('changedAt', now);
    this.set('busyMs', busyMs);
    this.set('callers', count);
  }
}

/** The same database, measured. `memory` comes from `PoolMeters.add`, and may have served a worker that died. */
export function meterPool(db: Database, size: number, memory: SharedArrayBuffer): Database {
  const counts = new Counts(memory);
  counts.setCallers(0);
  counts.set('size', size);

  function holding<Result>(call: Promise<Result>): Promise<Result> {
    counts.setCallers(counts.get('callers') + 1);
    return call
      .catch((error) => {
        if (isWriteRefusal(error)) counts.set('refusedWrites', counts.get('refusedWrites') + 1);
        throw error;
      })
      .finally(() => counts.setCallers(counts.get('callers') - 1));
  }
  function timed<Result>(call: Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    return call.finally(() => {
      counts.set('queries', counts.get('queries') + 1);
      if (performance.now() - startedAt > SLOW_QUERY_MS) counts.set('slowQueries', counts.get('slowQueries') + 1);
    });
  }
  const timedQuery =
    (sql: Sql): Sql['query'] =>
    (text, params) =>
      timed(sql.query(text, params));

  return {
    query: (text, params) => holding(timed(db.query(text, params))),
    batch: (statements) => holding(timed(db.batch(statements))),
    transaction: (work) => holding(db.transaction((tx) => work({ ...tx, query: timedQuery(tx) }))),
    close: () => db.close(),
  };
}

/** The main thread's view of all the pools of a process. */
export class PoolMeters {
  readonly #pools: { pool: string; counts: Counts; shownBusyMs: number }[] = [];

  add(pool: string): SharedArrayBuffer {
    const memory = new SharedArrayBuffer(SLOTS.length * Float64Array.BYTES_PER_ELEMENT);
    this.#pools.push({ pool, counts: new Counts(memory), shownBusyMs: 0 });
    return memory;
  }

  get refusedWriteCount(): number {
    return this.#pools.reduce((sum, { counts }) => sum + counts.get('refusedWrites'), 0);
  }

  export(metrics: Metrics): void {
    const each = (read: (counts: Counts) => number) => () =>
      this.#pools.map(({ pool, counts }): Sample => [{ pool }, read(counts)]);
    const gauge = (name: string, help: string, read: (counts: Counts) => number) =>
      metrics.gauge(name, help, ['pool'], each(read));
    const total = (name: string, help: string, slot: Slot) =>
      metrics.total(
        name,
        help,
        ['pool'],
        each((counts) => counts.get(slot)),
      );

    gauge('hubbub_pool_size', 'The most connections that a pool opens.', (counts) => counts.get('size'));
    gauge('hubbub_pool_in_use', 'Connections in use now.', (counts) => counts.inUse);
    gauge('hubbub_pool_waiting', 'Callers waiting for a connection.', (counts) => counts.get('callers') - counts.inUse);
    total('hubbub_queries_total', 'Statements, and batches of them.', 'queries');
    total('hubbub_slow_queries_total', `Those that took over ${SLOW_QUERY_MS} ms, waiting included.`, 'slowQueries');
    metrics.total('hubbub_pool_busy_seconds_total', 'Time in use, summed over connections.', ['pool'], () =>
      this.#pools.map((meter): Sample => {
        // Prometheus would take the smallest step back for a restart.
        meter.shownBusyMs = Math.max(meter.shownBusyMs, meter.counts.busyMsAt(preciseNow()));
        return [{ pool: meter.pool }, meter.shownBusyMs / 1000];
      }),
    );
  }
}
