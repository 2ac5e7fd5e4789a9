import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import type pg from 'pg';
import type { Logger } from '../telemetry/logger.ts';
import { applicationName, connectAlone, disconnect } from './postgres-connection.ts';
import { silentTransactionLimitMs } from './session-settings.ts';

const endFrozenBlockers = `
  select pid, pg_terminate_backend(pid)
  from pg_stat_activity
  where datname = current_database() and usename = session_user and application_name = $1
    and state = 'active' and wait_event in ('ClientRead', 'ClientWrite')
    and state_change < clock_timestamp() - $2 * interval '1 millisecond'
    and pid in (select unnest(pg_blocking_pids(pid)) from pg_stat_activity where wait_event_type = 'Lock')`;

const SHORTEST_GAP_NS = 1_500_000_000n;
const SHARED_NAME = 'hubbub last sweep';
/** Shared with the workers, so that all of a node's pools together take one connection for it. */
const lastSweepAt = (getEnvironmentData(SHARED_NAME) ?? new BigInt64Array(new SharedArrayBuffer(8))) as BigInt64Array;
setEnvironmentData(SHARED_NAME, lastSweepAt);

function claimSweep(): boolean {
  const [last, now] = [Atomics.load(lastSweepAt, 0), process.hrtime.bigint()];
  return now - last > SHORTEST_GAP_NS && Atomics.compareExchange(lastSweepAt, 0, last, now) === last;
}

/**
 * A node that freezes halfway through sending a large statement, or reading a large result, leaves a session that
 * Postgres counts as active. None of its timeouts ends that session, so whoever waits for its locks does. The
 * returned function ends Hubbub's own sessions in that state, and only those that hold another up.
 */
export function frozenSessionSweeper(config: pg.ClientConfig, logger: Logger): () => void {
  let sweeping = false;

  async function sweep(): Promise<void> {
    // Not from the pool, where every connection may be waiting for the same lock.
    const client = await connectAlone(config);
    try {
      const { rows } = await client.query(endFrozenBlockers, [applicationName, silentTransactionLimitMs]);
      for (const { pid } of rows) logger.warn({ pid }, 'Ended the Postgres session of a frozen node to free its locks');
    } finally {
      disconnect(client);
    }
  }

  return () => {
    if (sweeping || !claimSweep()) return;
    sweeping = true;
    void sweep()
      .catch((error) => logger.debug({ err: error }, 'Could not look for frozen Postgres sessions'))
      .finally(() => {
        sweeping = false;
      });
  };
}
