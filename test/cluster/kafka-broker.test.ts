// One private broker, for restarts and for every kind of listener.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { StartupError } from '../../platform/startup-error.ts';
import { openLog, runNode, testLog } from '../support/kafka.ts';
import { freePorts, privateBroker } from '../support/kafka-brokers.ts';
import { eventually, record } from '../support/log-contract.ts';

const folder = mkdtempSync(join(tmpdir(), 'hubbub-tls-'));
const [port, controllerPort, mutualPort, saslPort, unusedPort] = await freePorts(5);
const [cert, key, store] = ['cert.pem', 'key.pem', 'store.pem'].map((name) => join(folder, name));
const login = (name, options = '') => `org.apache.kafka.common.security.${name}LoginModule required ${options};`;

const broker = privateBroker({
  port,
  controllerPort,
  formatArguments: ['256', '512'].flatMap((bits) => ['-S', `SCRAM-SHA-${bits}=[name=hubbub,password=right]`]),
  properties: {
    listeners: Object.entries({ PLAINTEXT: port, CONTROLLER: controllerPort, SSL: mutualPort, SASL_SSL: saslPort })
      .map(([name, at]) => `${name}://127.0.0.1:${at}`)
      .join(','),
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL',
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': store,
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': cert,
    'listener.name.ssl.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': login('plain.Plain', 'user_hubbub="right"'),
    'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': login('scram.Scram'),
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': login('scram.Scram'),
  },
});

beforeAll(async () => {
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const request = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...request, ...subject], { stdio: 'pipe' });
  writeFileSync(store, readFileSync(key, 'utf8') + readFileSync(cert, 'utf8'));
  await broker.start();
});

afterAll(async () => {
  await broker.remove();
  rmSync(folder, { recursive: true });
});

const tlsAt = (at) => ({ KAFKA_BROKERS: `127.0.0.1:${at}`, KAFKA_TLS_CA_FILE: cert });
const mutual = { ...tlsAt(mutualPort), KAFKA_TLS_CERT_FILE: cert, KAFKA_TLS_KEY_FILE: key };
const sasl = (mechanism, password = 'right') => ({
  ...tlsAt(saslPort),
  KAFKA_SASL_MECHANISM: mechanism,
  KAFKA_SASL_USERNAME: 'hubbub',
  KAFKA_SASL_PASSWORD: password,
});

test.each([
  ['a list whose first broker is down', { KAFKA_BROKERS: `127.0.0.1:${unusedPort},${broker.address}` }],
  ['a client certificate', mutual],
  ['SASL plain', sasl('plain')],
  ['SASL scram-sha-256', sasl('scram-sha-256')],
  ['SASL scram-sha-512', sasl('SCRAM-SHA-512')],
])('writes and reads with %s', async (_, env) => {
  const log = await testLog(env);
  const node = runNode(log);
  await log.append([record(3, 'hello')]);
  await eventually(() => expect(node.texts()).toEqual(['hello']));
});

describe('opening names the setting to check', () => {
  test.concurrent.for([
    ['nothing listening', { KAFKA_BROKERS: `127.0.0.1:${unusedPort}` }, /KAFKA_BROKERS.*ECONNREFUSED.*is running/],
    ['a wrong plain password', sasl('plain', 'not-this-one'), /KAFKA_SASL_PASSWORD/],
    ['a wrong SCRAM password', sasl('scram-sha-512', 'not-this-one'), /KAFKA_SASL_PASSWORD/],
    ['SASL on a port without it', { ...sasl('plain'), ...mutual }, /this port uses SASL/],
    ['no SASL', tlsAt(saslPort), /KAFKA_SASL_MECHANISM \(not set\)/],
    ['no TLS', { KAFKA_BROKERS: `127.0.0.1:${mutualPort}` }, /KAFKA_TLS \(off\)/],
    ['TLS on a plain port', tlsAt(port), /KAFKA_TLS \(on\)/],
    ['an unknown authority', { ...mutual, KAFKA_TLS_CA_FILE: '' }, /KAFKA_TLS_CA_FILE/],
    ['no client certificate', tlsAt(mutualPort), /KAFKA_TLS_CERT_FILE/],
  ])('%s', async ([, env, message], { expect }) => {
    const error = await openLog(env).catch((error) => error);
    expect(error).toBeInstanceOf(StartupError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('not-this-one');
  });
});

test('goes on by itself after the broker is killed and started again', async () => {
  const log = await testLog({ KAFKA_BROKERS: broker.address });
  const closedWhileDown = await testLog({ KAFKA_BROKERS: broker.address });
  const [node, leaver] = [runNode(log), runNode(closedWhileDown)];
  await log.append([record(0, 'before')]);
  await eventually(() => expect([node.texts(), leaver.assignments.length]).toEqual([['before'], 1]));

  await broker.stop('SIGKILL');
  await Promise.all([
    expect(log.append([record(0, 'refused')])).rejects.toThrow('ECONNREFUSED'),
    expect(log.backlog()).rejects.toThrow('ECONNREFUSED'),
    closedWhileDown.close(),
  ]);
  // Cut off from the group for a whole session, a node must assume that others have its partitions.
  await eventually(() => expect(node.assignments.at(-1)).toEqual([]));
  await broker.start();

  await eventually(() => log.backlog());
  await log.append([record(0, 'after')]);
  await eventually(() => expect(node.texts()).toEqual(['before', 'after']));
  await eventually(async () => expect(await log.backlog()).toEqual([0, 0, 0, 0]));
  expect(node.failures).toEqual([]);
}, 120_000);
