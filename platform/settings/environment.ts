import { resolve } from 'node:path';
import { FEWEST_CONNECTIONS } from '../database/connection-budget.ts';
import {
  type BrokerSettings,
  type KafkaSettings,
  readKafkaSettings,
  readStreamBrokers,
} from '../log/kafka/kafka-settings.ts';
import { StartupError } from '../startup-error.ts';

const NODE_ROLES = ['ingress', 'processor', 'projections'] as const;
const ROUTE_GROUPS = ['reads', 'writes', 'admin'] as const;
const LOG_LEVELS = ['fatal', 'error', 'warn', 'info', 'debug', 'trace', 'silent'] as const;
const OTLP_PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;
const MIN_SECRET_BYTES = 32;

export type NodeRole = (typeof NODE_ROLES)[number];
export type RouteGroup = (typeof ROUTE_GROUPS)[number];

export interface TracingSettings {
  protocol: (typeof OTLP_PROTOCOLS)[number] | 'jaeger';
  endpoint: string;
  serviceName: string;
  hasSampler: boolean;
}

export interface Environment {
  host: string;
  port: number;
  dataDir: string;
  secret?: string;
  previousSecret?: string;
  configPath?: string;
  roles: readonly NodeRole[];
  routes: readonly RouteGroup[];
  logLevel: string;
  databaseUrl?: string;
  /** The most that this node opens to Postgres. */
  databaseConnections?: number;
  /** Takes admin and moderator queries, and loads of pages. */
  replicaUrl?: string;
  /** Present exactly when `kafka` is. */
  redisUrl?: string;
  kafka?: Omit<KafkaSettings, 'partitionCount'>;
  /** Where consumers and sinks find their topics, if not beside the log. */
  streamBrokers?: BrokerSettings;
  tracing?: TracingSettings;
}

type Variables = Record<string, string | undefined>;

function readChoices<Choice extends string>(
  env: Variables,
  name: string,
  all: readonly Choice[],
): Choice[] | undefined {
  const chosen = env[name]?.split(',').map((choice) => choice.trim() as Choice);
  const unknown = chosen?.find((choice) => !all.includes(choice));
  if (unknown !== undefined) throw new StartupError(`${name} has "${unknown}".`, `Choose from ${all.join(', ')}.`);
  return chosen;
}

function readUrl(env: Variables, name: string, example: string, protocols: string[]): string | undefined {
  const value = env[name];
  if (value === undefined || (URL.canParse(value) && protocols.includes(new URL(value).protocol))) return value;
  throw new StartupError(`${name} is not a ${protocols.join(' or ')} URL.`, `Write it like ${example}.`);
}

const readPostgresUrl = (env: Variables, name: string) =>
  readUrl(env, name, 'postgres://user:password@host:5432/name', ['postgres:', 'postgresql:']);

function readSecret(env: Variables, name: string): string | undefined {
  const secret = env[name];
  if (secret === undefined || Buffer.byteLength(secret) >= MIN_SECRET_BYTES) return secret;
  throw new StartupError(`${name} is shorter than ${MIN_SECRET_BYTES} bytes.`, 'Make one with `openssl rand -hex 32`.');
}

function readPort({ PORT = '8080' }: Variables): number {
  if (/^\d{1,5}$/.test(PORT) && Number(PORT) < 65_536) return Number(PORT);
  throw new StartupError(`PORT is "${PORT}".`, 'Use a number from 0 to 65535.');
}

function readConnections({ DATABASE_CONNECTIONS: text }: Variables): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,5}$/.test(text) && Number(text) >= FEWEST_CONNECTIONS) return Number(text);
  throw new StartupError(`DATABASE_CONNECTIONS is "${text}".`, `Use a whole number from ${FEWEST_CONNECTIONS} up.`);
}

function readTracing(env: Variables): TracingSettings | undefined {
  const web = ['http:', 'https:'];
  const otlp =
    readUrl(env, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'http://localhost:4318/v1/traces', web) ??
    readUrl(env, 'OTEL_EXPORTER_OTLP_ENDPOINT', 'http://localhost:4318', web);
  const jaeger = readUrl(env, 'OTEL_EXPORTER_JAEGER_ENDPOINT', 'http://localhost:14268/api/traces', web);
  if (otlp && jaeger) {
    throw new StartupError(
      'OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_JAEGER_ENDPOINT are both set, which would send each span twice.',
      'Unset one of them.',
    );
  }
  const endpoint = otlp ?? jaeger;
  if (!endpoint || readChoices(env, 'OTEL_TRACES_EXPORTER', ['otlp', 'jaeger', 'none'])?.[0] === 'none')
    return undefined;
  const [protocol = 'http/protobuf'] =
    readChoices(env, 'OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', OTLP_PROTOCOLS) ??
    readChoices(env, 'OTEL_EXPORTER_OTLP_PROTOCOL', OTLP_PROTOCOLS) ??
    [];
  const serviceName = env.OTEL_SERVICE_NAME ?? 'hubbub';
  return { protocol: otlp ? protocol : 'jaeger', endpoint, serviceName, hasSampler: 'OTEL_TRACES_SAMPLER' in env };
}

function checkMode({ kafka, databaseUrl, replicaUrl, redisUrl, secret, roles }: Environment): void {
  if (replicaUrl && !databaseUrl) {
    throw new StartupError('DATABASE_REPLICA_URL is set without DATABASE_URL.', 'Set both, or neither.');
  }
  if (kafka || redisUrl) {
    const needed = { KAFKA_BROKERS: kafka, DATABASE_URL: databaseUrl, REDIS_URL: redisUrl, HUBBUB_SECRET: secret };
    const missing = Object.entries(needed).flatMap(([name, value]) => (value ? [] : [name]));
    if (missing.length === 0) return;
    throw new StartupError(
      `A cluster also needs ${missing.join(' and ')}.`,
      `Set ${missing.length > 1 ? 'them' : 'it'}, or unset KAFKA_BROKERS and REDIS_URL to run a single node, whose consumers and sinks use STREAMS_KAFKA_BROKERS.`,
    );
  }
  if (NODE_ROLES.some((role) => !roles.includes(role))) {
    throw new StartupError('A single node runs every role.', 'Unset HUBBUB_ROLES, or set up a cluster.');
  }
}

export function readEnvironment(variables: Variables): Environment {
  // Compose files and shells write an unset variable as an empty one.
  const env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value));
  const environment: Environment = {
    host: env.HOST ?? '127.0.0.1',
    port: readPort(env),
    dataDir: resolve(env.HUBBUB_DATA_DIR ?? '.hubbub'),
    secret: readSecret(env, 'HUBBUB_SECRET'),
    previousSecret: readSecret(env, 'HUBBUB_PREVIOUS_SECRET'),
    configPath: env.HUBBUB_CONFIG,
    roles: readChoices(env, 'HUBBUB_ROLES', NODE_ROLES) ?? NODE_ROLES,
    routes: readChoices(env, 'HUBBUB_ROUTES', ROUTE_GROUPS) ?? ROUTE_GROUPS,
    logLevel: readChoices(env, 'HUBBUB_LOG_LEVEL', LOG_LEVELS)?.[0] ?? 'info',
    databaseUrl: readPostgresUrl(env, 'DATABASE_URL'),
    databaseConnections: readConnections(env),
    replicaUrl: readPostgresUrl(env, 'DATABASE_REPLICA_URL'),
    redisUrl: readUrl(env, 'REDIS_URL', 'redis://host:6379', ['redis:', 'rediss:']),
    kafka: readKafkaSettings(env),
    streamBrokers: readStreamBrokers(env),
    tracing: readTracing(env),
  };
  checkMode(environment);
  return environment;
}
