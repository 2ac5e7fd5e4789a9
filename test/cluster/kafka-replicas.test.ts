// Three private brokers. The first is also the controller and stays up.
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newClusterId } from '../../scripts/services/kafka.mjs';
import { newTopicName, runNode, testLog, withAdmin } from '../support/kafka.ts';
import { freePorts, privateBroker } from '../support/kafka-brokers.ts';
import { eventually, record } from '../support/log-contract.ts';

const PARTITIONS = [...Array(6).keys()];
const [controllerPort, ...ports] = await freePorts(4);
const clusterId = newClusterId();
const brokers = ports.map((port, at) =>
  privateBroker({
    port,
    controllerPort,
    clusterId,
    properties: {
      'node.id': at + 1,
      'offsets.topic.replication.factor': 3,
      ...(at > 0 && { 'process.roles': 'broker', listeners: `PLAINTEXT://127.0.0.1:${port}` }),
    },
  }),
);

beforeAll(() => Promise.all(brokers.map((broker) => broker.start())));
afterAll(() => Promise.all(brokers.map((broker) => broker.remove())));

test('loses and reorders nothing while leaders move, stop and die', async () => {
  const topic = newTopicName();
  const asAdmin = (use) => withAdmin(use, brokers[0].address);
  const layout = () => asAdmin(async (admin) => (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]);
  const leaders = async () => new Set((await layout()).partitions.map(({ leader }) => leader));
  // The only address that the log is given is that of a broker which will stop.
  const log = await testLog({ KAFKA_BROKERS: brokers[1].address, KAFKA_TOPIC: topic }, PARTITIONS.length);

  expect((await layout()).partitions.map(({ replicas }) => replicas.length)).toEqual(PARTITIONS.map(() => 3));
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic, configNames: ['min.insync.replicas'] }];
  const described = await asAdmin((admin) => admin.describeConfigs({ resources }));
  expect(described.resources[0].configEntries[0].configValue).toBe('2');
  expect(await leaders()).toEqual(new Set([1, 2, 3]));

  const node = runNode(log);
  let acknowledged = 0;
  let sending = true;
  const sender = (async () => {
    const deadline = Date.now() + 150_000;
    while (sending && Date.now() < deadline) {
      const records = PARTITIONS.map((partition) => record(partition, String(acknowledged)));
      await log.append(records).then(
        () => acknowledged++,
        () => {},
      );
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
  })();
  const flowing = () => {
    const goal = acknowledged + 20;
    return eventually(() => expect(PARTITIONS.every((partition) => node.texts(partition).at(-1) >= goal)).toBe(true));
  };
  const moveTo = (replicas) => {
    const partitionAssignment = PARTITIONS.map((partition) => ({ partition, replicas }));
    return asAdmin((admin) => admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }] }));
  };

  try {
    await flowing();
    // Broker 1 stays up but leads nothing, so it answers the sends that still reach it with an error.
    await moveTo([2, 3]);
    await eventually(async () => expect(await leaders()).toEqual(new Set([2, 3])));
    await flowing();
    await moveTo([2, 3, 1]);
    const inSync = () =>
      eventually(async () => expect((await layout()).partitions.every(({ isr }) => isr.length === 3)).toBe(true));
    await inSync();

    await brokers[1].stop('SIGTERM');
    await flowing();
    await brokers[1].start();
    await inSync();

    expect(await leaders()).toContain(3);
    await brokers[2].stop('SIGKILL');
    await flowing();
  } finally {
    sending = false;
    await sender;
  }

  await eventually(async () => expect(await log.backlog()).toEqual(PARTITIONS.map(() => 0)));
  const expected = Array.from({ length: acknowledged }, (_, at) => String(at));
  for (const partition of PARTITIONS) {
    // A resend may store a record twice, but each offset is delivered once.
    expect([...new Set(node.texts(partition))].slice(0, acknowledged)).toEqual(expected);
    const offsets = node.records.filter((one) => one.partition === partition).map(({ offset }) => offset);
    expect(offsets).toEqual([...offsets.keys()]);
  }
  expect(node.failures).toEqual([]);
}, 180_000);
