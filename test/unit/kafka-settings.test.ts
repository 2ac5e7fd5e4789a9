import { expect, test } from 'vitest';
import { readKafkaSettings } from '../../platform/log/kafka/kafka-settings.ts';
import { StartupError } from '../../platform/startup-error.ts';

const read = (env) => readKafkaSettings({ KAFKA_BROKERS: 'kafka:9092', ...env });

test('there are no settings without brokers', () => {
  expect(readKafkaSettings({})).toBeUndefined();
  expect(read({ KAFKA_BROKERS: '' })).toBeUndefined();
});

test('reads brokers as people list them', () => {
  expect(read({ KAFKA_BROKERS: ' a.example:9092, [::1]:9093,' })).toEqual({
    brokers: [
      { host: 'a.example', port: 9092 },
      { host: '::1', port: 9093 },
    ],
    topic: 'hubbub.inbox',
  });
});

test('reads TLS and SASL', () => {
  const login = { KAFKA_SASL_MECHANISM: 'SCRAM-SHA-256', KAFKA_SASL_USERNAME: 'u', KAFKA_SASL_PASSWORD: 'p' };
  const { tls, sasl } = read({ KAFKA_TLS: 'ON', ...login });
  expect(tls).toEqual({});
  expect(sasl).toEqual({ mechanism: 'scram-sha-256', username: 'u', password: 'p' });
  expect(read({ KAFKA_TLS: 'false' }).tls).toBeUndefined();
});

test.each([
  [{ KAFKA_BROKERS: 'kafka' }, 'Entry 1 of KAFKA_BROKERS'],
  [{ KAFKA_BROKERS: ' , ' }, 'Entry 1 of KAFKA_BROKERS'],
  [{ KAFKA_BROKERS: 'a:1,b:70000' }, 'Entry 2 of KAFKA_BROKERS'],
  [{ KAFKA_BROKERS: 'kafka://me:hunter2@a:9092' }, 'without a scheme'],
  [{ KAFKA_TOPIC: 'my inbox' }, 'KAFKA_TOPIC'],
  [{ KAFKA_TOPIC: '..' }, 'KAFKA_TOPIC'],
  [{ KAFKA_TLS: 'maybe' }, 'on or off'],
  [{ KAFKA_TLS: 'off', KAFKA_TLS_CA_FILE: 'ca.pem' }, 'would ignore KAFKA_TLS_CA_FILE'],
  [{ KAFKA_TLS_CA_FILE: 'hunter2' }, 'KAFKA_TLS_CA_FILE cannot be read (ENOENT)'],
  [{ KAFKA_TLS_CA_FILE: 'package.json' }, 'does not hold PEM'],
  [{ KAFKA_TLS_CERT_FILE: 'cert.pem' }, 'both or neither'],
  [{ KAFKA_SASL_PASSWORD: 'hunter2' }, 'KAFKA_SASL_MECHANISM is not set'],
  [{ KAFKA_SASL_MECHANISM: 'gssapi' }, 'one of plain, scram-sha-256, scram-sha-512'],
  [{ KAFKA_SASL_MECHANISM: 'plain', KAFKA_SASL_USERNAME: 'u' }, 'KAFKA_SASL_PASSWORD is not set'],
])('refuses %o', (env, message) => {
  expect(() => read(env)).toThrow(StartupError);
  expect(() => read(env)).toThrow(message);
  expect(() => read(env)).not.toThrow('hunter2');
});
