import { execFileSync, fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { openKafkaLog } from '../../platform/log/kafka/kafka-log.ts';
import { readKafkaSettings } from '../../platform/log/kafka/kafka-settings.ts';
import { openRedisTier } from '../../platform/redis/redis-tier.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { recordingLogger, silentLogger } from '../support/databases.ts';
import { deleteTopics, newTopicName, openLog, runNode, stockClient, testLog, withAdmin } from '../support/kafka.ts';
import { javaConsume, javaProduce } from '../support/kafka-tools.ts';
import { describeLogContract, eventually, record } from '../support/log-contract.ts';
import { requireServices, services } from '../support/services.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';
import { gate } from '../support/workshop.ts';

const HOUR_MS = 3_600_000;
const topics = [];
beforeAll(requireServices);
afterAll(() => deleteTopics(topics));

function newTopic() {
  topics.push(newTopicName());
  return { KAFKA_TOPIC: topics.at(-1) };
}

/** A topic as an operator might make it. */
async function existingTopic(config = {}, numPartitions = 4) {
  const env = newTopic();
  const configEntries = Object.entries({ 'retention.ms': '-1', ...config }).map(([name, value]) => ({ name, value }));
  const topic = { topic: env.KAFKA_TOPIC, numPartitions, configEntries };
  await withAdmin((admin) => admin.createTopics({ topics: [topic], waitForLeaders: false }));
  return env;
}

async function stockProducer(options) {
  const producer = stockClient().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...options });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  return producer;
}

describeLogContract('Kafka', (partitionCount) => openLog(newTopic(), partitionCount));

describe('the topic', () => {
  test('is created once when several nodes start together', async () => {
    const env = newTopic();
    const logs = await Promise.all([testLog(env), testLog(env), testLog(env)]);
    const { clusterId } = await withAdmin((admin) => admin.describeCluster());
    expect(logs[0].identity).toMatch(new RegExp(`^kafka:${clusterId}/${env.KAFKA_TOPIC}/[\\w-]{22}$`));
    expect(logs.map((log) => log.identity)).toEqual(Array(3).fill(logs[0].identity));
    expect(await logs[0].backlog()).toEqual([0, 0, 0, 0]);
  });

  test('is refused with another partition count', async () => {
    await expect(openLog(await existingTopic(), 16)).rejects.toThrow(/has 4 partitions, but Hubbub expects 16/);
  });

  test.each([
    ['retention.ms', '604800000', '-1'],
    ['retention.bytes', '1000000', '-1'],
    ['cleanup.policy', 'compact,delete', 'delete'],
    ['unclean.leader.election.enable', 'true', 'false'],
    ['max.message.bytes', '65536', '1048588'],
  ])('is refused with %s=%s', async (name, value, right) => {
    const error = await openLog(await existingTopic({ [name]: value })).catch((error) => error);
    expect(error).toBeInstanceOf(StartupError);
    expect(error.message).toContain(`has ${name}=${value}, so`);
    expect(error.message).toContain(`--add-config ${name}=${right}`);
  });
});

describe('a topic with one replica', () => {
  async function configOf({ KAFKA_TOPIC: name }) {
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }];
    const [{ configEntries }] = (await withAdmin((admin) => admin.describeConfigs({ resources }))).resources;
    return Object.fromEntries(configEntries.map(({ configName, configValue }) => [configName, configValue]));
  }

  test.each([
    ['new', newTopic],
    ['already there', existingTopic],
  ])('syncs before it acknowledges, and closes its segments, when it is %s', async (_, topic) => {
    const env = await topic();
    await testLog(env);
    const expected = {
      'flush.messages': '1',
      'segment.ms': String(4 * HOUR_MS),
      'retention.ms': '-1',
      'message.timestamp.type': 'LogAppendTime',
    };
    await eventually(async () => expect(await configOf(env)).toMatchObject(expected));
  });
});

describe('appending', () => {
  test('keeps the order of more data than one Kafka batch holds', async () => {
    const log = await testLog(newTopic());
    const texts = Array.from({ length: 80 }, () => randomBytes(45_000).toString('base64'));
    await log.append(texts.map((text) => record(1, text)));
    const node = runNode(log);
    await eventually(() => expect(node.records).toHaveLength(80));
    expect(node.texts(1)).toEqual(texts);
  });

  test('refuses a partition that does not exist and a record that is too large, and goes on', async () => {
    const log = await testLog(newTopic());
    await expect(log.append([record(0, 'a'), record(4, 'b')])).rejects.toThrow('no partition 4');
    const huge = { partition: 0, key: 'k', value: randomBytes(2_000_000) };
    await expect(log.append([huge])).rejects.toMatchObject({ type: 'MESSAGE_TOO_LARGE' });
    await log.append([{ partition: 0, key: 'k', value: new Uint8Array([104, 105]) }]);
    const node = runNode(log);
    await eventually(() => expect(node.texts()).toEqual(['hi']));
  });
});

describe("Kafka's Java client", () => {
  // Long enough for batches of several LZ4 blocks.
  const pairs = Array.from({ length: 400 }, (_, at) => [
    `thread/${'é語😀x'.repeat(at % 9)}${at}`,
    `${at} `.repeat(400),
  ]);
  const expected = pairs.map(([key, value]) => `${partitionOf(key, 16)} ${value}`).sort();

  test('reads our LZ4', async () => {
    const env = newTopic();
    const log = await testLog(env, 16);
    const long = ['long', 'many blocks '.repeat(30_000)];
    const sent = [...pairs, long].map(([key, value]) => ({ partition: partitionOf(key, 16), key, value }));
    await log.append(sent.map((one) => ({ ...one, value: Buffer.from(one.value) })));
    const byKey = (one, other) => one.key.localeCompare(other.key);
    const read = await javaConsume(services.kafkaBrokers, env.KAFKA_TOPIC, sent.length);
    expect(read.sort(byKey)).toEqual(sent.sort(byKey));
  });

  test.each(['lz4', 'zstd', 'snappy'])('picks the same partitions, and we read what it sends as %s', async (codec) => {
    const env = await existingTopic({ 'compression.type': 'producer' }, 16);
    const node = runNode(await testLog(env, 16));
    const long = 'many blocks '.repeat(30_000);
    await javaProduce(services.kafkaBrokers, env.KAFKA_TOPIC, [...pairs, ['long', long]], codec);
    await eventually(() => expect(node.records).toHaveLength(pairs.length + 1));
    const read = node.records.map(({ partition, text }) => `${partition} ${text}`);
    expect(read.sort()).toEqual([...expected, `${partitionOf('long', 16)} ${long}`].sort());
  });

  test.each(['zstd', 'snappy', 'gzip'])("we also read librdkafka's %s", async (codec) => {
    const env = await existingTopic({ 'compression.type': 'producer' });
    const node = runNode(await testLog(env));
    const input = 'tea '.repeat(50_000);
    execFileSync('kcat', ['-P', '-b', services.kafkaBrokers, '-t', env.KAFKA_TOPIC, '-z', codec], { input });
    await eventually(() => expect([node.texts(), node.failures]).toEqual([[input], []]));
  });
});

describe('reading', () => {
  // With a turn of the event loop for each batch, a busy node would never finish a fetch of thousands in time.
  test.each(['LZ4', 'GZIP'])('decompresses %s without waiting for the event loop', async (name) => {
    const codec = kafkajs.CompressionCodecs[kafkajs.CompressionTypes[name]]();
    const compressed = name === 'GZIP' ? gzipSync('hello') : codec.compress({ buffer: Buffer.from('hello') });
    expect(String(await Promise.race([codec.decompress(compressed), Promise.resolve('later')]))).toBe('hello');
  });

  test('skips aborted transactions, and their markers are no backlog', async () => {
    const env = newTopic();
    const log = await testLog(env);
    const begin = async (name) => (await stockProducer({ transactionalId: env.KAFKA_TOPIC + name })).transaction();
    const send = (via, value) => via.send({ topic: env.KAFKA_TOPIC, messages: [{ partition: 0, value }] });
    const [outer, inner, kept] = await Promise.all(['outer', 'inner', 'kept'].map(begin));
    await send(outer, 'aborted last');
    await send(inner, 'aborted first');
    await send(await stockProducer(), null);
    await send(kept, 'committed');
    await inner.abort();
    await kept.commit();
    await outer.abort();
    await eventually(async () => expect(await log.backlog()).toEqual([7, 0, 0, 0]));

    const node = runNode(log, { applies: false });
    await eventually(() => expect(node.texts()).toEqual(['', 'committed']));
    node.subscription.applied(0, 3);
    await eventually(async () => expect(await log.backlog()).toEqual([4, 0, 0, 0]));
    node.subscription.applied(0, 4);
    expect([await log.hasRecordsFrom(0, 3), await log.hasRecordsFrom(0, 4)]).toEqual([true, false]);
    await eventually(async () => expect(await log.backlog()).toEqual([0, 0, 0, 0]));
  });

  test('fails at an offset that the topic does not have yet', async () => {
    const log = await testLog(newTopic());
    await log.append([record(2, 'only')]);
    const node = runNode(log, { offsets: new Map([[2, 5]]) });
    await eventually(() => expect(node.failures).toHaveLength(1));
    expect(node.failures[0]).toBeInstanceOf(StartupError);
    expect(node.failures[0].message).toMatch(/partition 2 .* from offset 5, but it runs from 0 to 1/);
    expect(node.records).toEqual([]);
  });

  test.each(['reading', 'paused'])('fails when the topic is made anew, and longer, while it is %s', async (state) => {
    const env = newTopic();
    const log = await testLog(env, 1);
    const node = runNode(log);
    await eventually(() => expect(node.assignments).toHaveLength(1));
    await log.append([record(0, 'old')]);
    await eventually(() => expect(node.texts()).toEqual(['old']));
    if (state === 'paused') {
      // The poll that is under way ends with this record, and no other begins.
      node.subscription.pause(0);
      await log.append([record(0, 'old')]);
    }
    await deleteTopics([env.KAFKA_TOPIC]);
    const anew = await testLog(env, 1);
    await anew.append(['a', 'b', 'c'].map((text) => record(0, text)));
    node.subscription.resume(0);
    await eventually(() => expect(node.failures[0]?.message).toMatch(/was deleted and created again/));
    expect(new Set(node.texts())).toEqual(new Set(['old']));
    expect(anew.identity).not.toBe(log.identity);
  });

  test('trims only what is both applied and 72 hours old, and then fails below that', async () => {
    const env = newTopic();
    const log = await testLog(env);
    const appendTo = (...partitions) => log.append(partitions.map((partition) => record(partition, 'x')));
    await appendTo(0, 0, 1, 1, 1, 3, 3);
    const oldUntil = Date.now();
    await eventually(() => expect(Date.now()).toBeGreaterThan(oldUntil + 1));
    await appendTo(0, 0, 2);
    await log.trim([4, 1, 1, 2], oldUntil + 1 + 72 * HOUR_MS);
    const ranges = await withAdmin((admin) => admin.fetchTopicOffsets(env.KAFKA_TOPIC));
    expect(ranges.sort((one, other) => one.partition - other.partition).map(({ low }) => +low)).toEqual([2, 1, 0, 2]);
    // The two quiet partitions each got a filler.
    expect(await log.backlog()).toEqual([2, 3, 1, 1]);
    expect(await log.hasRecordsFrom(3, 2)).toBe(false);

    // The records that it last read are gone, and that is no loss.
    const caughtUp = runNode(log, {
      offsets: new Map([2, 1, 0, 2].entries()),
      timeBefore: (at) => (at === 2 ? undefined : 1),
    });
    await eventually(() => expect([caughtUp.records.length, caughtUp.failures]).toEqual([5, []]));
    await caughtUp.subscription.stop();

    const offsets = new Map([0, 1, 0, 2].entries());
    const node = runNode(log, { offsets });
    await eventually(() => expect(node.failures[0]?.message).toMatch(/partition 0 .* 0, but it runs from 2 to 4/));
  });
});

describe('the group', () => {
  const owned = (node) => node.assignments.at(-1) ?? [];

  test('shares partitions evenly, moves few, and hands over on a stop', async () => {
    const env = newTopic();
    const offsets = new Map();
    const log = await testLog(env, 16);
    const join = async () => runNode(await testLog(env, 16), { offsets });
    const first = await join();
    await eventually(() => expect(owned(first)).toHaveLength(16));
    const second = await join();
    await eventually(() => expect([first, second].map((node) => owned(node).length)).toEqual([8, 8]));
    const [firstBefore, secondBefore] = [owned(first), owned(second)];

    const third = await join();
    await eventually(() => expect([first, second, third].map((node) => owned(node).length).sort()).toEqual([5, 5, 6]));
    expect(firstBefore).toEqual(expect.arrayContaining(owned(first)));
    expect(secondBefore).toEqual(expect.arrayContaining(owned(second)));
    const all = [...Array(16).keys()];
    await log.append(all.map((partition) => record(partition, 'before')));
    const read = () => [first, second, third].flatMap((node) => node.texts());
    await eventually(() => expect(read()).toHaveLength(16));

    const thirdBefore = owned(third);
    await first.subscription.stop();
    await log.append(all.map((partition) => record(partition, 'after')));
    await eventually(() => expect(read().sort()).toEqual([...Array(16).fill('after'), ...Array(16).fill('before')]));
    expect([...owned(second), ...owned(third)].sort((one, other) => one - other)).toEqual(all);
    expect(owned(third)).toEqual(expect.arrayContaining(thirdBefore));
    expect(first.texts()).not.toContain('after');
  });

  /** A node here and one in a process of its own, each with two partitions, and each seen by the other in Redis. */
  async function startPair() {
    const env = { ...newTopic(), KAFKA_BROKERS: services.kafkaBrokers };
    const redis = await proxyForTest(services.redisUrl);
    const { logger, lines } = recordingLogger();
    const tier = await openRedisTier(redis.url, env.KAFKA_TOPIC, silentLogger);
    const looks = [];
    const presence = {
      subscribe: (topic, listener) => tier.bus.subscribe(topic, listener),
      countListeners: async (names) => looks[looks.push(await tier.bus.countListeners(names)) - 1],
    };
    const log = await openKafkaLog({ ...readKafkaSettings(env), partitionCount: 4 }, logger);
    onTestFinished(() => log.close().then(() => tier.close()));
    const survivor = runNode(log, { membership: { presence } });
    const child = fork('test/support/kafka-member.ts', {
      execArgv: ['--import', 'tsx'],
      env: { ...process.env, ...env, REDIS_URL: redis.url },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const sizes = [];
    child.on('message', (partitions) => sizes.push(partitions.length));
    const bothAreSeen = () => eventually(() => expect(looks.at(-1)).toEqual([1, 1]));
    await eventually(() => expect([sizes, owned(survivor).length]).toEqual([[2], 2]));
    await bothAreSeen();
    const evictions = () => lines.filter(({ msg }) => msg.includes('has died')).length;
    return { survivor, child, sizes, redis, looks, bothAreSeen, evictions };
  }

  test('leaves a frozen node its partitions for a whole session, and that node gives them up when it wakes', async () => {
    const { survivor, child, sizes, evictions } = await startPair();
    child.kill('SIGSTOP');
    await eventually(() => expect(owned(survivor)).toEqual([0, 1, 2, 3]));
    expect(evictions()).toBe(0);
    child.kill('SIGCONT');
    await eventually(() => expect(sizes).toEqual([2, 0, 2]));
  });

  test('evicts a node that was killed without waiting for its session, and none when Redis fails', async () => {
    const { survivor, child, sizes, redis, looks, bothAreSeen, evictions } = await startPair();
    redis.cut();
    await eventually(() => expect(looks.slice(-7).flat()).toEqual([]));
    redis.restore();
    await bothAreSeen();
    expect([sizes, evictions()]).toEqual([[2], 0]);

    child.kill('SIGKILL');
    await eventually(() => expect([owned(survivor), evictions()]).toEqual([[0, 1, 2, 3], 1]));
  });

  test('takes no partitions until its node may', async () => {
    const env = newTopic();
    const { opened: mayJoin, open } = gate();
    const starting = runNode(await testLog(env), { membership: { mayJoin } });
    const running = runNode(await testLog(env));
    await eventually(() => expect(owned(running)).toHaveLength(4));
    expect(starting.assignments).toEqual([]);
    open();
    await eventually(() => expect(owned(starting)).toHaveLength(2));
  });
});
