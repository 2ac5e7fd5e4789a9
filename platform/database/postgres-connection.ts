import pg from 'pg';
import { withDeadline } from '../deadline.ts';
import { StartupError } from '../startup-error.ts';
import { READ_ONLY } from './failures.ts';
import { useThroughPooler } from './pooler.ts';
import { sessionSettings, silentTransactionLimitMs } from './session-settings.ts';

export const connectTimeoutMs = 5000;
export const applicationName = 'hubbub';

const exampleUrl = 'postgres://user:password@host:5432/database';

export function connectionConfig(url: string, variable: string): pg.ClientConfig {
  const config = {
    connectionString: url,
    connectionTimeoutMillis: connectTimeoutMs,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  const remedy = `Write it as ${exampleUrl}, and percent-encode any of @ : / ? # % in the password.`;
  // pg would read almost any text as the name of a database on a host of its own choosing.
  if (!/^postgres(ql)?:\/\//i.test(url)) throw new StartupError(`${variable} is not a Postgres URL.`, remedy);
  try {
    new pg.Client(config);
  } catch (error) {
    // No cause is attached, as it may hold the URL.
    throw new StartupError(`${variable} cannot be used: ${(error as Error).message}.`, remedy);
  }
  return config;
}

export interface SessionOptions {
  statementTimeoutMs: number;
  isReadOnly?: boolean;
  mayBeStandby?: boolean;
}

/** The server, too, must notice a host that vanished, or that host's locks would stay for hours. */
const keepAlive = { tcp_keepalives_idle: '5', tcp_keepalives_interval: '2', tcp_keepalives_count: '3' };

/** Set by a statement, because options in the URL would replace any given at connection. */
export async function configureSession(client: pg.ClientBase, options: SessionOptions): Promise<void> {
  const { statementTimeoutMs, isReadOnly = false, mayBeStandby } = options;
  const ask = (text: string, values?: unknown[]) => withDeadline(client.query(text, values), connectTimeoutMs);
  const [server] = (
    await ask(`select pg_backend_pid() as pid, pg_is_in_recovery() as "isStandby",
      current_setting('synchronous_commit') = 'off' as "losesCommits"`)
  ).rows;
  // During a failover the address can lead there for a while, and a pool would keep such a connection for good.
  if (server.isStandby && !mayBeStandby) throw Object.assign(new Error('it is a standby'), { code: READ_ONLY });

  const settings = {
    ...sessionSettings,
    ...(server.losesCommits && { synchronous_commit: 'on' }),
    application_name: applicationName,
    statement_timeout: String(statementTimeoutMs),
    idle_in_transaction_session_timeout: String(silentTransactionLimitMs),
  };
  // A pooler greets its clients with a process id of its own making.
  if (server.pid !== (client as { processID?: number }).processID)
    return useThroughPooler(client, settings, isReadOnly);
  const all = { ...settings, ...keepAlive, ...(isReadOnly && { default_transaction_read_only: 'on' }) };
  await ask('select set_config(name, value, false) from unnest($1::text[], $2::text[]) as setting(name, value)', [
    Object.keys(all),
    Object.values(all),
  ]);
}

/** A connection outside any pool. Its loss shows as an 'end' event and as failing queries. */
export async function connectAlone(config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client({ ...config, query_timeout: connectTimeoutMs });
  client.on('error', () => {});
  try {
    await client.connect();
    await configureSession(client, { statementTimeoutMs: connectTimeoutMs });
    return client;
  } catch (error) {
    disconnect(client);
    throw error;
  }
}

/** Says goodbye without waiting for an answer that may never come. */
export function disconnect(client: pg.Client): void {
  void client.end();
  client.connection.stream.destroy();
}
