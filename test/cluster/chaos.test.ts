// A short round of `npm run chaos`: each fault once.
import kafkajs from 'kafkajs';
import { aroundAll, expect, test } from 'vitest';
import { addressOf } from '../../loadtest/chaos/cluster.ts';
import { shakeCluster, shakeSingleNode, shakeWithout } from '../../loadtest/chaos/scenarios.ts';
import { withServices } from '../../loadtest/chaos/services.ts';
import { withAdmin } from '../support/kafka.ts';

// Each wait of a trial has its own limit, and says what it waited for.
const timeout = 900_000;
const report = (line) => process.env.SHOW_LOGS && console.log(line);
let services;

aroundAll(
  (runTests) =>
    withServices((started) => {
      services = started;
      return runTests();
    }),
  timeout,
);

test.concurrent('a cluster keeps its guarantees through every fault', { timeout }, async () => {
  const { violations, faultCounts, counts } = await shakeCluster(services, { rate: 300 }, report);
  expect(violations).toEqual([]);
  expect(Object.keys(faultCounts)).toHaveLength(25);
  const exercised = ['comments', 'likes and unlikes', 'follows and unfollows', 'chat questions', 'sockets resumed'];
  expect(Object.keys(counts)).toEqual(expect.arrayContaining(exercised));
});

test.concurrent('so does a single node', { timeout }, async () => {
  const { violations, faultCounts } = await shakeSingleNode(1, report);
  expect(violations).toEqual([]);
  expect(Object.keys(faultCounts)).toHaveLength(5);
});

test('on three brokers, the topic needs two copies of each record', async () => {
  const { resources } = await withAdmin(async (admin) => {
    const name = (await admin.listTopics()).find((topic) => topic.startsWith('chaos'));
    const configNames = ['min.insync.replicas'];
    return admin.describeConfigs({ resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames }] });
  }, services.brokers.map(addressOf).join());
  expect(resources[0].configEntries[0].configValue).toBe('2');
});

test.concurrent.each(['fencing', 'deduplication'])(
  'the checker catches a build without %s',
  { timeout },
  async (safeguard) => {
    const { violations } = await shakeWithout(safeguard, services, report);
    expect(violations.map(({ kind }) => kind).join()).toMatch(/lost|applied twice|out of order/);
  },
);
