import { randomBytes } from 'node:crypto';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { addresses, ports } from '../../scripts/services/addresses.mjs';
import { isListening } from '../../scripts/services/daemon.mjs';

/** Where `npm run services:start` puts each service. */
export const services = addresses;

export async function requireServices(): Promise<void> {
  const needed = { Kafka: ports.kafka, Postgres: ports.postgres, Redis: ports.redis, Jaeger: ports.jaegerQuery };
  const missing: string[] = [];
  for (const [name, port] of Object.entries(needed)) {
    if (!(await isListening(port))) missing.push(`${name} (port ${port})`);
  }
  if (missing.length > 0) throw new Error(`Not running: ${missing.join(', ')}. Run \`npm run services:start\` first.`);
}

/** Runs one statement on a connection of its own. */
export async function runSql<Row = Record<string, unknown>>(url: string, text: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

/** An empty database on the shared Postgres. `options` go after CREATE DATABASE and its name. */
export async function createDatabase(options = '') {
  const name = `test_${randomBytes(8).toString('hex')}`;
  await runSql(services.databaseUrl, `create database ${name} ${options}`);
  return {
    name,
    url: Object.assign(new URL(services.databaseUrl), { pathname: `/${name}` }).href,
    async drop() {
      // WITH (FORCE) would fail whenever autovacuum is there, which this role may not end. A plain drop cancels it.
      const ownSessions = `from pg_stat_activity where datname = '${name}' and usename = current_user`;
      await runSql(services.databaseUrl, `select pg_terminate_backend(pid, 5000) ${ownSessions}`);
      await runSql(services.databaseUrl, `drop database if exists ${name}`);
    },
  };
}

export async function deleteTopics(names: readonly string[]): Promise<void> {
  const admin = new kafkajs.Kafka({ brokers: [services.kafkaBrokers], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  try {
    const topics = (await admin.listTopics()).filter((topic) => names.includes(topic));
    if (topics.length > 0) await admin.deleteTopics({ topics });
  } finally {
    await admin.disconnect();
  }
}
