import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { StartupError } from '../startup-error.ts';
import { explainConnectionFailure } from './failures.ts';
import { poolerOpening } from './pooler.ts';
import { connectAlone, connectionConfig, disconnect } from './postgres-connection.ts';

const variable = 'DATABASE_URL';
const lockKey = "hashtext('hubbub'), hashtext('single node')";
const lockNotAvailable = '55P03';
const checkIntervalMs = 1000;

/** `name` tells the holder from a later one with the same process id. The wait lets a killed process's lock go. */
const IN_SESSION = {
  name: "pid || ' ' || extract(epoch from backend_start)",
  open: "set lock_timeout = '2s'; set idle_session_timeout = 0",
  lock: `select pg_advisory_lock(${lockKey})`,
};
/** A pooler keeps a session for one client only while a transaction lasts. This one is idle, and holds no snapshot. */
const IN_TRANSACTION = {
  name: "pid || ' ' || extract(epoch from xact_start)",
  open: `begin isolation level read committed; set local lock_timeout = '2s';
    set local idle_in_transaction_session_timeout = 0`,
  lock: `select pg_advisory_xact_lock(${lockKey})`,
};

/**
 * Keeps a second single-node process off this database. The lock goes with its connection, so it is taken again
 * after an outage; `onLost` is called, once, if another process took it first.
 */
export async function holdSingleNodeLock(
  url: string,
  onLost: (error: StartupError) => void,
): Promise<{ release(): Promise<void> }> {
  const config = connectionConfig(url, variable);
  const released = new AbortController();
  let session: string | undefined;

  async function take(): Promise<pg.Client> {
    const client = await connectAlone(config);
    const { name, open, lock } = poolerOpening(client) ? IN_TRANSACTION : IN_SESSION;
    try {
      // After a network fault, the server may not yet know that our former session is dead.
      await client.query(`select pg_terminate_backend(pid) from pg_stat_activity where ${name} = $1`, [session]);
      await client.query(open);
      const own = await client.query(`select ${name} as name from pg_stat_activity where pid = pg_backend_pid()`);
      session = own.rows[0].name;
      await client.query(lock);
      return client;
    } catch (error) {
      disconnect(client);
      if ((error as pg.DatabaseError).code !== lockNotAvailable) throw error;
      throw new StartupError(
        `Another Hubbub process is using the database that ${variable} names.`,
        'Stop it, or set KAFKA_BROKERS and REDIS_URL on both to run them as a cluster.',
      );
    }
  }

  let holder: pg.Client | undefined = await take().catch((error) => {
    throw error instanceof StartupError ? error : explainConnectionFailure(error, variable);
  });

  function letGo(): void {
    if (holder) disconnect(holder);
    holder = undefined;
  }

  async function keep(): Promise<void> {
    const { signal } = released;
    while (!signal.aborted) {
      try {
        await sleep(checkIntervalMs, undefined, { signal });
        await holder?.query('select').catch(letGo);
        if (!signal.aborted) holder ??= await take();
      } catch (error) {
        if (error instanceof StartupError && !signal.aborted) return onLost(error);
      }
    }
    letGo();
  }
  void keep();

  return {
    async release() {
      released.abort();
      letGo();
    },
  };
}
