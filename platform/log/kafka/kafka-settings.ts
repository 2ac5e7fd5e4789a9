import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { StartupError } from '../../startup-error.ts';
import { TOPIC_NAME } from '../topic.ts';

type Environment = Readonly<Record<string, string | undefined>>;

const SASL_MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const TLS_FILES = { ca: 'KAFKA_TLS_CA_FILE', cert: 'KAFKA_TLS_CERT_FILE', key: 'KAFKA_TLS_KEY_FILE' } as const;

export interface BrokerAddress {
  host: string;
  port: number;
}

export interface KafkaSettings {
  brokers: BrokerAddress[];
  /** Also the name of the consumer group. */
  topic: string;
  partitionCount: number;
  /** PEM text. */
  tls?: { ca?: string; cert?: string; key?: string };
  sasl?: { mechanism: (typeof SASL_MECHANISMS)[number]; username: string; password: string };
}

/** Undefined when KAFKA_BROKERS is not set. An empty variable counts as not set. */
export function readKafkaSettings(env: Environment): Omit<KafkaSettings, 'partitionCount'> | undefined {
  if (!env.KAFKA_BROKERS) return undefined;
  return { brokers: readBrokers(env.KAFKA_BROKERS), topic: readTopic(env), tls: readTls(env), sasl: readSasl(env) };
}

export type BrokerSettings = Pick<KafkaSettings, 'brokers' | 'tls' | 'sasl'>;

/** For consumers and sinks: the same variables with STREAMS_ in front. None is taken over from the log's. */
export function readStreamBrokers(env: Environment): BrokerSettings | undefined {
  const own = Object.entries(env).filter(([name]) => name.startsWith('STREAMS_KAFKA_'));
  try {
    return readKafkaSettings(Object.fromEntries(own.map(([name, value]) => [name.slice('STREAMS_'.length), value])));
  } catch (error) {
    throw Object.assign(error as Error, {
      message: (error as Error).message.replaceAll(/\bKAFKA_/g, 'STREAMS_KAFKA_'),
    });
  }
}

function readBrokers(list: string): BrokerAddress[] {
  return (list.match(/[^\s,]+/g) ?? ['']).map(readBroker);
}

function readBroker(entry: string, index: number): BrokerAddress {
  const [, name, ipv6, digits] = /^(?:([\w.-]+)|\[([\da-f:.]+)\]):(\d+)$/i.exec(entry) ?? [];
  const host = name ?? ipv6;
  const port = Number(digits);
  if (host && port >= 1 && port <= 65535) return { host, port };
  // The entry is not quoted: it may be a URL with a password in it.
  throw new StartupError(
    `Entry ${index + 1} of KAFKA_BROKERS is not HOST:PORT.`,
    'List the brokers without a scheme, for example kafka-1:9092,kafka-2:9092.',
  );
}

function readTopic(env: Environment): string {
  const topic = env.KAFKA_TOPIC || 'hubbub.inbox';
  if (TOPIC_NAME.test(topic)) return topic;
  throw new StartupError(
    `KAFKA_TOPIC is ${JSON.stringify(topic)}, which Kafka does not allow as a name.`,
    'Use up to 249 letters, digits, dots, dashes and underscores.',
  );
}

function readTls(env: Environment): KafkaSettings['tls'] {
  const files = Object.entries(TLS_FILES).filter(([, variable]) => env[variable]);
  const variables = files.map(([, variable]) => variable).join(', ');
  const choice = env.KAFKA_TLS?.toLowerCase() || String(files.length > 0);
  if (['off', 'false', '0'].includes(choice)) {
    if (files.length === 0) return undefined;
    throw new StartupError(`KAFKA_TLS is off, which would ignore ${variables}.`, 'Turn it on, or remove the files.');
  }
  if (!['on', 'true', '1'].includes(choice)) {
    throw new StartupError(`KAFKA_TLS is ${JSON.stringify(env.KAFKA_TLS)}.`, 'Set it to on or off.');
  }
  if (!env.KAFKA_TLS_CERT_FILE !== !env.KAFKA_TLS_KEY_FILE) {
    throw new StartupError('Only one of KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE is set.', 'Set both or neither.');
  }
  const tls = Object.fromEntries(files.map(([option, variable]) => [option, readPem(env, variable)]));
  try {
    createSecureContext(tls);
  } catch (cause) {
    const remedy = 'The key must be unencrypted and belong to the certificate.';
    throw new StartupError(`TLS cannot use ${variables}: ${(cause as Error).message}.`, remedy, { cause });
  }
  return tls;
}

function readPem(env: Environment, variable: string): string {
  const remedy = 'Set it to the path of a PEM file; a Java key store must be converted first.';
  let text: string;
  try {
    text = readFileSync(env[variable] ?? '', 'utf8');
  } catch (cause) {
    // The value is not quoted: it may be the key itself instead of its path.
    throw new StartupError(`${variable} cannot be read (${(cause as NodeJS.ErrnoException).code}).`, remedy);
  }
  if (!text.includes('-----BEGIN ')) throw new StartupError(`${variable} does not hold PEM text.`, remedy);
  return text;
}

function readSasl(env: Environment): KafkaSettings['sasl'] {
  const { KAFKA_SASL_MECHANISM: name, KAFKA_SASL_USERNAME: username, KAFKA_SASL_PASSWORD: password } = env;
  if (!name && !username && !password) return undefined;
  const mechanism = SASL_MECHANISMS.find((known) => known === name?.toLowerCase());
  if (!mechanism) {
    throw new StartupError(
      `KAFKA_SASL_MECHANISM is ${name ? JSON.stringify(name) : 'not set'}.`,
      `Set it to one of ${SASL_MECHANISMS.join(', ')}.`,
    );
  }
  if (!username || !password) {
    throw new StartupError(`KAFKA_SASL_${username ? 'PASSWORD' : 'USERNAME'} is not set.`, 'SASL needs it.');
  }
  return { mechanism, username, password };
}
