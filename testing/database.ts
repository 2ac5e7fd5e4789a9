import type { Database, Transaction } from '../platform/database/database.ts';
import { createEmptyPglite } from '../platform/database/embedded/empty-database.ts';
import { EmbeddedServer } from '../platform/database/embedded/server.ts';
import { startParams } from '../platform/database/embedded/start-params.ts';

// Starting PGlite takes about a second and emptying it milliseconds. One that has no client does not keep the process alive.
const idleServers: EmbeddedServer[] = [];

const DROP_EVERYTHING = `
  do $$ declare found name; begin
    for found in select nspname from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema' loop
      execute format('drop schema %I cascade', found);
    end loop;
  end $$;
  create schema public`;

/** An empty database in memory, which nobody else uses until it is released. */
export async function borrowDatabase(): Promise<{ db: Database; release(): Promise<void> }> {
  const server =
    idleServers.pop() ?? new EmbeddedServer(await createEmptyPglite({ startParams: startParams({ fsync: 'off' }) }));
  const db = server.connect();
  return {
    db,
    async release() {
      try {
        await db.transaction((tx) => tx.script(DROP_EVERYTHING));
        await db.query('discard all');
        // Nothing else ever vacuums the catalogue or recycles the write-ahead log.
        await db.query('vacuum pg_class, pg_attribute, pg_depend, pg_type');
        await db.query('checkpoint');
        // Postgres's alarm for unflushed statistics would hold the process for 10 s. An earlier one takes its place.
        await db.batch([{ text: 'set local statement_timeout = 200' }, { text: 'select pg_stat_force_next_flush()' }]);
      } finally {
        await db.close();
      }
      idleServers.push(server);
    },
  };
}

/** One engine's way to the database. Once the signal aborts, it sends nothing and hears nothing, as if it were dead. */
export function connectUntil(db: Database, signal: AbortSignal): Database {
  const running = new Set<Promise<unknown>>();
  async function whileAlive<Result>(call: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    const answer = call();
    running.add(answer);
    const result = await answer.finally(() => running.delete(answer));
    signal.throwIfAborted();
    return result;
  }
  const guard = (tx: Transaction): Transaction => ({
    query: (text, params) => whileAlive(() => tx.query(text, params)),
    script: (text) => whileAlive(() => tx.script(text)),
  });

  return {
    query: (text, params) => whileAlive(() => db.query(text, params)),
    batch: (statements) => whileAlive(() => db.batch(statements)),
    transaction: (work) => whileAlive(() => db.transaction((tx) => whileAlive(() => work(guard(tx))))),
    /** Waits for the statements that had already left. */
    close: async () => void (await Promise.allSettled(running)),
  };
}
