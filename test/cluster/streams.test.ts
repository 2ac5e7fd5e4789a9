import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, fixture, Hubbub } from '../support/hubbub.ts';
import { deleteTopics, stockClient, withAdmin } from '../support/kafka.ts';
import { freePorts } from '../support/kafka-brokers.ts';
import { runCommand } from '../support/node.ts';
import { operatorOf, scrape } from '../support/operator.ts';
import { services } from '../support/services.ts';
import { kcat, newTopic, produce, readCloudEvents } from '../support/topics.ts';

const TRACE = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00';
const upTo = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
const readingsOf = (key, counts) => counts.map((count) => [key, { count }]);

/** A single node that is given brokers. It is not started yet. */
async function prepare(env) {
  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  const given = { STREAMS_KAFKA_BROKERS: services.kafkaBrokers, ...env };
  await hubbub.prepare({ onPostgres: true, config: fixture('meters.ts'), env: given });
  const { admin, command } = operatorOf(hubbub);
  const expectCounts = (key, counts) =>
    eventually(async () => expect((await admin(`actors/meter/${key}`)).state.counts).toEqual(counts), 40_000);
  return { hubbub, admin, command, expectCounts, letters: async () => (await admin('dead-letters')).items };
}

test('a single node reads every codec, committed records only, and partitions that are added, and writes a sink', async () => {
  const [IN_TOPIC, OUT_TOPIC] = [await newTopic(7), await newTopic()];
  const codecs = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];
  for (const codec of codecs) await produce(IN_TOPIC, readingsOf(codec, upTo(200)), '-z', codec);
  const producer = stockClient().producer({ transactionalId: IN_TOPIC, idempotent: true, maxInFlightRequests: 1 });
  await producer.connect();
  for (const [count, ending] of ['abort', 'commit', 'abort'].entries()) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: IN_TOPIC, messages: [{ key: 'tx', value: JSON.stringify({ count }) }] });
    await transaction[ending]();
  }
  await producer.disconnect();
  const { hubbub, admin, command, expectCounts, letters } = await prepare({ IN_TOPIC, OUT_TOPIC });
  await hubbub.addNode();
  for (const codec of codecs) await expectCounts(codec, upTo(200));
  await expectCounts('tx', [1]);

  await withAdmin((kafka) => kafka.createPartitions({ topicPartitions: [{ topic: IN_TOPIC, count: 9 }] }));
  await produce(IN_TOPIC, readingsOf('stuck', [1]), '-H', 'mode=hang');
  await produce(IN_TOPIC, readingsOf('stuck', [2]));
  await eventually(() => produce(IN_TOPIC, readingsOf('added', [1]), '-p', '8', '-H', `traceparent=${TRACE}`));
  await expectCounts('stuck', [2]);
  await expectCounts('added', [1]);
  expect(await letters()).toMatchObject([{ code: 'handler_hung', message: 'readings' }]);
  expect(await admin('dead-letters/redrive', { all: true })).toMatchObject({ count: 0, keptCount: 1 });

  await eventually(async () =>
    expect(await scrape(hubbub.first)).toMatchObject({
      'hubbub_consumer_lag_records{consumer="readings"}': 0,
      'hubbub_consumer_lag_seconds{consumer="readings"}': expect.any(Number),
      'hubbub_consumer_failing{consumer="readings"}': 0,
      'hubbub_sink_lag_records{sink="out"}': 0,
      'hubbub_sink_lag_seconds{sink="out"}': 0,
      'hubbub_sink_failing{sink="out"}': 0,
    }),
  );
  expect((await command('status')).stdout).toMatch(/consumer readings +test\.\S+ +0 .* ok/);
  const events = await readCloudEvents(OUT_TOPIC);
  expect(events.filter(({ key }) => key === 'meter:zstd').map(({ data }) => data.count)).toEqual(upTo(200));
  expect(events.find(({ key }) => key === 'meter:added')).toMatchObject({
    traceparent: TRACE,
    headers: ['content-type', 'application/cloudevents+json; charset=UTF-8', 'traceparent', TRACE],
  });
}, 120_000);

test('offsets come through an export, and what Kafka has lost or refuses is told', async () => {
  const [IN_TOPIC, OUT_TOPIC] = [await newTopic(1), await newTopic(1, [{ name: 'max.message.bytes', value: '2000' }])];
  const env = { IN_TOPIC, OUT_TOPIC, FROM: 'latest' };
  await produce(IN_TOPIC, readingsOf('a', [0]));
  const first = await prepare(env);
  const withoutBrokers = await runCommand(['start'], { ...first.hubbub.env, STREAMS_KAFKA_BROKERS: '' });
  expect(withoutBrokers.stderr).toContain('Set STREAMS_KAFKA_BROKERS');
  await first.hubbub.addNode();
  await produce(IN_TOPIC, readingsOf('a', upTo(100, 1)));
  await first.expectCounts('a', upTo(100, 1));
  await first.hubbub.first.stop('SIGTERM');
  const file = join(first.hubbub.folder, 'export');
  expect(await runCommand(['export', file], first.hubbub.env)).toMatchObject({ code: 0 });

  await produce(IN_TOPIC, readingsOf('a', upTo(4, 101)));
  await withAdmin(async (kafka) => {
    await kafka.fetchTopicOffsets(IN_TOPIC);
    await kafka.deleteTopicRecords({ topic: IN_TOPIC, partitions: [{ partition: 0, offset: '103' }] });
  });
  const { hubbub, admin, expectCounts, letters } = await prepare(env);
  expect(await runCommand(['restore', file], hubbub.env)).toMatchObject({ code: 0 });
  await hubbub.addNode();
  await expectCounts('a', [...upTo(100, 1), 103, 104]);
  const noise = Buffer.from(crypto.getRandomValues(new Uint8Array(4000))).toString('base64');
  for (const text of [noise, 'short'])
    await hubbub.first.settle('POST', '/v1/actors/meter/a/show', { as: 'ann', body: { text } });
  await eventually(async () => expect((await readCloudEvents(OUT_TOPIC)).at(-1).data.text).toBe('short'));
  await eventually(async () =>
    expect(await letters()).toMatchObject([
      { code: 'records_lost', error: expect.stringContaining('offsets 101 to 102') },
      { code: 'sink_failed', message: 'out' },
    ]),
  );
  expect(new Set((await readCloudEvents(OUT_TOPIC)).map(({ id }) => id)).size).toBe(103);

  await deleteTopics([IN_TOPIC]);
  await eventually(() =>
    withAdmin(async (kafka) =>
      expect(await kafka.createTopics({ topics: [{ topic: IN_TOPIC }], waitForLeaders: false })).toBe(true),
    ),
  );
  await eventually(async () =>
    expect((await admin('status')).streams[0].error).toContain('Give the consumer a new name'),
  );
}, 120_000);

test('without its brokers a node still takes writes, and its sink has them all later', async () => {
  const [OUT_TOPIC, [unusedPort]] = [await newTopic(), await freePorts(1)];
  const { hubbub, admin } = await prepare({ IN_TOPIC: await newTopic(1), OUT_TOPIC });
  const node = await hubbub.addNode({ STREAMS_KAFKA_BROKERS: `127.0.0.1:${unusedPort}` });
  for (const count of upTo(3)) await node.settle('POST', '/v1/actors/meter/a/read', { as: 'ann', body: { count } });
  expect((await admin('status')).streams).toMatchObject([{ lagRecords: null }, { lagRecords: 3 }]);

  await hubbub.restart('SIGKILL', { STREAMS_KAFKA_BROKERS: services.kafkaBrokers });
  await eventually(async () =>
    expect((await readCloudEvents(OUT_TOPIC)).map(({ data }) => data.count)).toEqual(upTo(3)),
  );
});

test('a consumer gets past a batch that compaction has emptied', { timeout: 120_000 }, async () => {
  const settings = { 'cleanup.policy': 'compact', 'segment.bytes': '1048576', 'min.cleanable.dirty.ratio': '0' };
  const IN_TOPIC = await newTopic(
    1,
    Object.entries(settings).map(([name, value]) => ({ name, value })),
  );
  // Each fills a segment. The first is its producer's last batch, which Kafka keeps even without records.
  const large = (count) => ({ count, padding: 'x'.repeat(700_000) });
  await produce(
    IN_TOPIC,
    [
      ['a', { count: 0 }],
      ['b', large(1)],
    ],
    '-X',
    'enable.idempotence=true',
    '-X',
    'batch.num.messages=1',
  );
  await produce(IN_TOPIC, [['b', large(2)]]);
  await produce(IN_TOPIC, [['a', large(3)]]);
  await eventually(async () => expect(await kcat(IN_TOPIC, ['-C', '-e', '-q', '-f', '%o '])).toBe('0 2 3 '), 60_000);
  const { hubbub, expectCounts } = await prepare({ IN_TOPIC, OUT_TOPIC: await newTopic() });
  await hubbub.addNode();
  await expectCounts('a', [0, 3]);
  await expectCounts('b', [2]);
});
