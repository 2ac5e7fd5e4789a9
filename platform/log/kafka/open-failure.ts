import { StartupError } from '../../startup-error.ts';
import type { KafkaError } from './broker.ts';
import { isLoginRefusal } from './client.ts';
import type { KafkaSettings } from './kafka-settings.ts';

/** Says which setting to look at when the log cannot be opened. */
export function openFailure(cause: KafkaError, settings: KafkaSettings): StartupError {
  if (cause instanceof StartupError) return cause;
  const brokers = settings.brokers.map(({ host, port }) => `${host}:${port}`).join(',');
  const problem = `Cannot use Kafka at ${brokers} (KAFKA_BROKERS): ${cause.message.trim().replace(/\.$/, '')}.`;
  return new StartupError(problem, remedyFor(cause, settings, brokers.split(',')), { cause });
}

function remedyFor(cause: KafkaError, { topic, tls, sasl }: KafkaSettings, brokers: string[]): string {
  if (isLoginRefusal(cause)) {
    return 'Check KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD, and that this port uses SASL.';
  }
  if (cause.type?.endsWith('AUTHORIZATION_FAILED')) {
    return `Give this user the rights in docs/kafka.md on the topic and the group ${topic} (KAFKA_TOPIC).`;
  }
  if (cause.type?.includes('COORDINATOR')) {
    return "Check the brokers' offsets.topic.replication.factor, which must not exceed their number.";
  }
  if (cause.type) return `Check that every partition of ${topic} (KAFKA_TOPIC) has a leader.`;
  if (/alert.*certificate/i.test(cause.message)) {
    return 'Set KAFKA_TLS_CERT_FILE and KAFKA_TLS_KEY_FILE to a certificate that the brokers trust.';
  }
  if (/certificate/i.test(cause.message)) {
    return "Set KAFKA_TLS_CA_FILE to the authority that signed the brokers' certificates, and use a name that they list.";
  }
  if (cause.broker && !brokers.includes(cause.broker) && cause.name === 'KafkaJSConnectionError') {
    return `The cluster gives ${cause.broker} as a broker's address: check that broker and its advertised.listeners.`;
  }
  return `Check that Kafka is running there, and that KAFKA_TLS (${tls ? 'on' : 'off'}) and KAFKA_SASL_MECHANISM (${sasl?.mechanism ?? 'not set'}) suit that port.`;
}
