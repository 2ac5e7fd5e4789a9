import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { StartupError } from '../startup-error.ts';
import { connectAlone, connectionConfig, disconnect, explainConnectionFailure } from './postgres-connection.ts';

const variable = 'DATABASE_URL';
const lockKey = "hashtext('hubbub'), hashtext('single node')";
const lockNotAvailable = '55P03';
const checkIntervalMs = 1000;

/** Tells a session from a later one with the same process id. */
const sessionName = "pid || ' ' || backend_start";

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
    try {
      // After a network fault, the server may not yet know that our former session is dead.
      await client.query(`select pg_terminate_backend(pid) from pg_stat_activity where ${sessionName} = $1`, [session]);
      const own = await client.query(
        `select ${sessionName} as name from pg_stat_activity where pid = pg_backend_pid()`,
      );
      session = own.rows[0].name;
      // The wait lets the lock of a process that was just killed go.
      await client.query(`set lock_timeout = '2s'; set idle_session_timeout = 0; select pg_advisory_lock(${lockKey})`);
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
