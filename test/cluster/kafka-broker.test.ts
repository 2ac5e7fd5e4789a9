// One private broker, for restarts and for every kind of listener.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { StartupError } from '../../platform/startup-error.ts';
import { runKafkaTool } from '../../scripts/services/kafka.mjs';
import { newTopicName, openLog, runNode, testLog, withAdmin } from '../support/kafka.ts';
import { freePorts, privateBroker } from '../support/kafka-brokers.ts';
import { eventually, record } from '../support/log-contract.ts';

const LONG_AFTER_MS = 73 * 3_600_000;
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
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found': true,
    'super.users': 'User:ANONYMOUS',
    'log.initial.task.delay.ms': 0,
    'log.retention.check.interval.ms': 200,
    'log.segment.delete.delay.ms': 0,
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

async function createTopic(config = {}) {
  const topic = newTopicName();
  const configEntries = Object.entries({ 'retention.ms': '-1', ...config }).map(([name, value]) => ({ name, value }));
  const topics = [{ topic, numPartitions: 4, configEntries }];
  await withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }), broker.address);
  return topic;
}

/** Runs a remedy that ends in a command of Kafka's. */
async function follow(remedy: string) {
  const [tool, ...args] = /kafka-\w+\.sh .*/.exec(remedy)[0].split(' ');
  const mainClass = {
    'kafka-acls.sh': 'org.apache.kafka.tools.AclCommand',
    'kafka-configs.sh': 'org.apache.kafka.tools.ConfigCommand',
  };
  await runKafkaTool(
    mainClass[tool],
    args.map((arg) => ({ BROKER: broker.address, 'User:NAME': 'User:hubbub' })[arg] ?? arg),
  );
}

test('missing rights, and settings that Hubbub may not correct, are named at start with commands that work', async () => {
  const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;
  const env = { ...sasl('plain'), KAFKA_TOPIC: await createTopic() };
  const acl = [AclOperationTypes.READ, AclOperationTypes.DESCRIBE_CONFIGS].map((operation) => ({
    ...{ resourceType: AclResourceTypes.TOPIC, resourceName: env.KAFKA_TOPIC },
    ...{ resourcePatternType: ResourcePatternTypes.LITERAL, permissionType: AclPermissionTypes.ALLOW },
    ...{ principal: 'User:hubbub', host: '*', operation },
  }));
  await withAdmin((admin) => admin.createAcls({ acl }), broker.address);
  await eventually(() =>
    withAdmin(async (admin) => {
      const filter = { ...acl[0], operation: AclOperationTypes.ANY };
      expect((await admin.describeAcls(filter)).resources[0].acls).toHaveLength(2);
    }, broker.address),
  );
  for (const problem of [/lacks Write and Delete/, /segment\.ms=.*flush\.messages=/]) {
    const { message } = await testLog(env).catch((error) => error);
    expect(message).toMatch(problem);
    await follow(message);
  }
  const log = await testLog(env);
  await log.append([record(0, 'allowed')]);
  await log.trim([1, 0, 0, 0], Date.now() + LONG_AFTER_MS);
});

test('a broker that is too old is named, and TLS is not blamed', async () => {
  // Answers ApiVersions, and nothing else, with: no error, one request, Metadata, versions 0 to 9, no throttle.
  const versions = Buffer.from(['0000', '00000001', '0003', '0000', '0009', '00000000'].join(''), 'hex');
  const old = createServer((socket) => {
    socket
      .on('error', () => {})
      .on('data', (request) => {
        if (request.readInt16BE(4) !== 18) return void socket.destroy();
        socket.write(Buffer.concat([Buffer.of(0, 0, 0, versions.length + 4), request.subarray(8, 12), versions]));
      });
  });
  await once(old.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void old.close());
  const opening = openLog({ KAFKA_BROKERS: `127.0.0.1:${old.address().port}` });
  await expect(opening).rejects.toThrow(/does not offer Metadata version 10.*Use Apache Kafka/);
});

test("trimmed text leaves the broker's files, also from a partition that gets no more events", async () => {
  const topic = await createTopic({ 'segment.ms': '1' });
  const log = await testLog({ KAFKA_BROKERS: broker.address, KAFKA_TOPIC: topic });
  const files = join(broker.data, `${topic}-0`);
  const isOnDisk = () =>
    readdirSync(files).some((name) => name.includes('.log') && readFileSync(join(files, name)).includes('Zq7x'));
  await log.append([record(0, 'Zq7x')]);
  expect(isOnDisk()).toBe(true);
  vi.setSystemTime(Date.now() + LONG_AFTER_MS);
  const later = Date.now();
  await log.trim([1, 0, 0, 0], later).finally(() => vi.useRealTimers());
  await eventually(() => expect(isOnDisk()).toBe(false));
});

test('goes on by itself after the broker is killed and started again, unless a partition lost its end', async () => {
  const topic = newTopicName();
  const damaged = await testLog({ KAFKA_BROKERS: broker.address, KAFKA_TOPIC: topic }, 1);
  const segment = join(broker.data, `${topic}-0`, `${'0'.repeat(20)}.log`);
  const behind = runNode(damaged);
  await damaged.append([record(0, 'kept')]);
  const keptBytes = statSync(segment).size;
  await damaged.append([record(0, 'lost')]);
  await eventually(() => expect(behind.texts()).toEqual(['kept', 'lost']));
  const { timestamp } = behind.records[1];
  await behind.subscription.stop();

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
  truncateSync(segment, keptBytes);
  await broker.start();

  await eventually(() => log.backlog());
  await log.append([record(0, 'after')]);
  await eventually(() => expect(node.texts()).toEqual(['before', 'after']));
  await eventually(async () => expect(await log.backlog()).toEqual([0, 0, 0, 0]));
  expect(node.failures).toEqual([]);

  await damaged.append([record(0, 'in its place'), record(0, 'next')]);
  const resumed = runNode(damaged, { offsets: new Map([[0, 2]]), timeBefore: () => timestamp });
  await eventually(() => expect(resumed.failures.length + resumed.records.length).toBeGreaterThan(0));
  expect([resumed.texts(), resumed.failures[0]?.message]).toEqual([
    [],
    expect.stringMatching(/lost the end.*adopt-log/),
  ]);
}, 120_000);
