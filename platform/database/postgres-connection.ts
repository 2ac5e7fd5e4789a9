import pg from 'pg';
import { withDeadline } from '../deadline.ts';
import { StartupError } from '../startup-error.ts';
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

/** Set by a statement, because options in the URL would replace any given at connection. */
export async function configureSession(client: pg.ClientBase, statementTimeoutMs: number): Promise<void> {
  const settings = {
    ...sessionSettings,
    application_name: applicationName,
    statement_timeout: statementTimeoutMs,
    idle_in_transaction_session_timeout: silentTransactionLimitMs,
    // The server, too, must notice a host that vanished, or that host's locks would stay for hours.
    tcp_keepalives_idle: 5,
    tcp_keepalives_interval: 2,
    tcp_keepalives_count: 3,
  };
  const applied = client.query(
    `select set_config(name, value, false) from unnest($1::text[], $2::text[]) as setting(name, value)
     union all
     select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`,
    [Object.keys(settings), Object.values(settings)],
  );
  await withDeadline(applied, connectTimeoutMs);
}

/** A connection outside any pool. Its loss shows as an 'end' event and as failing queries. */
export async function connectAlone(config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client({ ...config, query_timeout: connectTimeoutMs });
  client.on('error', () => {});
  try {
    await client.connect();
    await configureSession(client, connectTimeoutMs);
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

export function explainConnectionFailure(error: unknown, variable: string): StartupError {
  const { code = '', message } = error as { code?: string; message: string };
  // Node gives an error without a message when every address of a host refuses.
  const reason = message || code;
  if (code.startsWith('28') || message.startsWith('SASL')) {
    return new StartupError(
      `Postgres refused the credentials in ${variable} (${reason}).`,
      "Check the user and the password, and that the server's pg_hba.conf lets them in.",
    );
  }
  if (code === '3D000') {
    return new StartupError(
      `The database that ${variable} names is missing (${reason}).`,
      'Create it with CREATE DATABASE, or correct the name.',
    );
  }
  return new StartupError(
    `Cannot reach Postgres at ${variable} (${reason}).`,
    'Start Postgres, or correct the host, the port and sslmode.',
  );
}
