import { withDeadline } from '../deadline.ts';
import { StartupError } from '../startup-error.ts';
import type { Logger } from '../telemetry/logger.ts';
import { FEWEST_CONNECTIONS } from './connection-budget.ts';
import type { Database, Sql } from './database.ts';
import { explainConnectionFailure } from './failures.ts';
import { frozenSessionSweeper } from './frozen-sessions.ts';
import { PooledDatabase, type Watch } from './pooled-database.ts';
import { configureSession, connectionConfig, type SessionOptions } from './postgres-connection.ts';

const oldestMajorVersion = 15;
/** A new connection costs a process and all its plans, so one outlasts the lulls between bursts. */
const idleLimitMs = 60_000;
const sweepIntervalMs = 2000;
/** Lets the server's own timeout, which gives the better error and keeps the connection, come first. */
const answerMarginMs = 2000;
/** Left for commands such as `hubbub export`, and for psql. */
const spareConnections = 2;

export interface PostgresOptions extends Omit<SessionOptions, 'statementTimeoutMs'> {
  logger: Logger;
  poolSize?: number;
  /** Also bounds a whole `batch`. Only a transaction's `script` can outlast it, after SET LOCAL statement_timeout. */
  statementTimeoutMs?: number;
  /** The setting that the URL came from, for error messages. */
  variable?: string;
}

/** Connects only when first used, so that it can be opened during an outage. */
export function openPostgres(url: string, options: PostgresOptions): Database {
  const { logger, poolSize = 10, statementTimeoutMs = 30_000, variable = 'DATABASE_URL' } = options;
  const config = connectionConfig(url, variable);
  const sweep = options.isReadOnly ? () => {} : frozenSessionSweeper(config, logger);

  const watch: Watch = async (answer, client, kind) => {
    const sweeps = setInterval(sweep, sweepIntervalMs);
    let answered = false;
    const noted = answer.finally(() => {
      answered = true;
    });
    try {
      return await (kind === 'script' ? noted : withDeadline(noted, statementTimeoutMs + answerMarginMs));
    } catch (error) {
      if (!answered) client.connection.stream.destroy(error as Error);
      throw error;
    } finally {
      clearInterval(sweeps);
    }
  };

  return new PooledDatabase(
    {
      ...config,
      max: poolSize,
      idleTimeoutMillis: idleLimitMs,
      // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits this, whatever its types say
      onConnect: (client) => configureSession(client, { ...options, statementTimeoutMs }),
    },
    watch,
  );
}

/** Refuses, with the remedy, a server that Hubbub cannot run on. */
export async function checkPostgres(db: Sql, variable = 'DATABASE_URL'): Promise<void> {
  const [server] = await db
    .query<{ major: number; encoding: string }>(
      `select current_setting('server_version_num')::int / 10000 as major,
              current_setting('server_encoding') as encoding`,
    )
    .catch((error) => {
      throw explainConnectionFailure(error, variable);
    });
  if (!server || server.major < oldestMajorVersion) {
    throw new StartupError(
      `${variable} names a server that runs Postgres ${server?.major}.`,
      `Use Postgres ${oldestMajorVersion} or later.`,
    );
  }
  if (server.encoding !== 'UTF8') {
    throw new StartupError(
      `The database that ${variable} names is encoded in ${server.encoding}, which cannot hold all text.`,
      "Use one made with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0.",
    );
  }
}

/** A projection is built in a schema of its own, so owning Hubbub's two is not enough. */
export async function checkMayCreateSchemas(db: Sql): Promise<void> {
  const [missing] = await db.query<{ grant: string }>(
    `select format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user) as grant
     where not has_database_privilege(current_database(), 'create')`,
  );
  if (!missing) return;
  throw new StartupError(
    'The user in DATABASE_URL may not create schemas, which Hubbub does for its tables and for each rebuild.',
    `As the database's owner, run \`${missing.grant}\`.`,
  );
}

/** The most connections that one node should open, going by the limits of the server, the database and the user. */
export async function loadConnectionLimit(db: Sql): Promise<number> {
  const [found] = await db.query<{ limit: number }>(
    `select least(current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
       (select nullif(rolconnlimit, -1) from pg_roles where rolname = session_user),
       (select nullif(datconnlimit, -1) from pg_database where datname = current_database())) as limit`,
  );
  return Math.max(FEWEST_CONNECTIONS, (found?.limit ?? 0) - spareConnections);
}
