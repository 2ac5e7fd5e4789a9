// What the nodes of a cluster learn of each other through Redis.
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, useHubbub } from '../support/hubbub.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';
import { workshopOf, workshopOptions } from '../support/workshop.ts';

const hubbub = useHubbub({ ...workshopOptions({ processorWorkers: 1 }), nodeCount: 1 });
const { ask, sql } = workshopOf(hubbub);

test("Redis sends a node its own users' outcomes and its own channels' frames, and no others", async () => {
  const proxy = await proxyForTest(hubbub.env.REDIS_URL);
  let received = '';
  proxy.onAnswer((chunk) => (received += chunk));
  const ingress = await hubbub.addNode({ HUBBUB_ROLES: 'ingress', REDIS_URL: proxy.url });
  const socket = await ingress.socket('own-user');
  await socket.subscribe('public:own');
  const redis = new Redis(hubbub.env.REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const [{ id }] = await sql('select id from hubbub.installation');
  await eventually(async () => expect(await redis.pubsub('CHANNELS', `hubbub:${id}:*own*`)).toHaveLength(2));

  for (const whose of ['strange', 'own']) {
    const event = { channel: `public:${whose}`, kind: 'said', text: `${whose} text` };
    await ask('ledger', 'a', 'announce', event, { as: `${whose}-user` });
  }
  await socket.frame(({ type }) => type === 'outcome');
  await eventually(() => expect(received).toContain('own text'));
  expect(received).not.toContain('strange');
});

test("a node learns that another was killed, and takes its partitions without waiting for Kafka's session", async () => {
  const proxy = await proxyForTest(hubbub.env.REDIS_URL);
  await hubbub.first.stop();
  let sightings = 0;
  proxy.onAnswer((chunk) => (sightings += Number(/(member:\S+\s+:1\s.*){2}/s.test(chunk))));
  const [survivor, killed] = await Promise.all([hubbub.addNode({ REDIS_URL: proxy.url }), hubbub.addNode()]);
  await eventually(() => expect(sightings).toBeGreaterThan(1));
  await killed.stop('SIGKILL');
  const everyPartition = JSON.stringify([...Array(16).keys()]);
  await eventually(() => expect(survivor.output.split('Took a node that has died')[1]).toContain(everyPartition));
});
