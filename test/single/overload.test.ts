import { defineActor, defineEffect, defineFeature, Type } from 'hubbub';
import { standardFeatures } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { BatchBudget } from '../../processor/commits/batch-budget.ts';
import { eventually } from '../support/hubbub.ts';

const counter = defineActor({
  name: 'counter',
  state: () => ({ count: 0 }),
  messages: { add: { allow: 'user', schema: Type.Object({}), handle: ({ state }) => void state.count++ } },
});

test('a hot key is refused before its partition, so other keys and minor work go on', async () => {
  const features = [...standardFeatures, defineFeature({ name: 'counters', actors: [counter] })];
  const hubbub = await startHubbub(
    { features, limits: false, partitions: 1, backlogLimit: 900 },
    { logLevel: 'silent' },
  );
  onTestFinished(() => hubbub.close());
  const write = (method, path) => hubbub.request(method, path, { as: 'ann', settle: false });
  const add = (key) => write('POST', `/v1/actors/counter/${key}/add`);
  async function countAccepted(keys) {
    return (await Promise.all(keys.map(add))).filter(({ status }) => status === 202).length;
  }
  const operator = { as: { id: 'operator', roles: ['admin'] }, settle: false };
  const backlog = async () => (await hubbub.request('GET', '/v1/admin/status', operator)).body.partitions[0].backlog;
  await hubbub.sql('alter table hubbub.partitions add constraint stalled check (false) not valid');

  let hotCount = await countAccepted(Array(300).fill('hot'));
  await eventually(async () => expect(await backlog()).toBeGreaterThanOrEqual(300));
  hotCount += await countAccepted(Array(700).fill('hot'));
  expect(hotCount).toBeLessThanOrEqual(400);
  const { status, body, headers } = await add('hot');
  expect([status, body.code, Number(headers['retry-after'])]).toEqual([503, 'overloaded', 1]);

  await eventually(async () => expect(await backlog()).toBeGreaterThanOrEqual(hotCount));
  expect((await write('POST', '/v1/targets/video/views')).status).toBe(202);
  expect((await write('PUT', '/v1/targets/video/like')).status).toBe(202);
  expect(await countAccepted(upTo(200))).toBe(200);

  await hubbub.sql('alter table hubbub.partitions drop constraint stalled');
  await eventually(async () => expect((await add('hot')).status).toBe(202));
  await hubbub.settle();
  expect(await hubbub.state(counter, 'hot')).toEqual({ count: hotCount + 1 });
}, 120_000);

test('a full node refuses writes before it reads their token or body, and still serves reads and operators', async () => {
  const features = [...standardFeatures, defineFeature({ name: 'counters', actors: [counter] })];
  const origin = 'https://example.com';
  const hubbub = await startHubbub(
    { features, limits: false, partitions: 1, backlogLimit: 100, origins: [origin] },
    { logLevel: 'silent' },
  );
  onTestFinished(() => hubbub.close());
  const add = (key, options) => hubbub.request('POST', `/v1/actors/counter/${key}/add`, { settle: false, ...options });
  await hubbub.sql('alter table hubbub.partitions add constraint stalled check (false) not valid');

  let key = 0;
  while ((await add(key, { as: 'ann' })).status === 202) key++;
  expect(key).toBeGreaterThan(90);
  expect(key).toBeLessThan(110);
  await eventually(async () => {
    await add(key++, { as: 'ann' });
    const { status, body, headers } = await add('unsigned', { headers: { origin } });
    expect([status, body.code, headers['retry-after'], headers['access-control-allow-origin']]).toEqual([
      503,
      'overloaded',
      '1',
      origin,
    ]);
  });
  expect((await hubbub.request('GET', '/v1/targets/video/comments', { settle: false })).status).toBe(200);
  const operator = { as: { id: 'operator', roles: ['admin'] }, settle: false };
  expect((await hubbub.request('GET', '/v1/admin/status', operator)).status).toBe(200);

  await hubbub.sql('alter table hubbub.partitions drop constraint stalled');
  await eventually(async () => expect((await add('unsigned')).status).toBe(401));
}, 120_000);

test('batches of slow turns shrink to half a second, and grow back', () => {
  const budget = new BatchBudget();
  function runBatch(turnMs: number) {
    const itemCount = Math.min(3000, Math.ceil(4000 * budget.share));
    budget.succeeded({ bytes: 0, itemCount, busyMs: itemCount * turnMs });
    return itemCount;
  }
  expect(upTo(4).map(() => runBatch(2))).toEqual([3000, 250, 250, 250]);
  expect(upTo(5).map(() => runBatch(0.01))).toEqual([250, 500, 1000, 2000, 3000]);
});

test('a receiver that is down gets dead letters past its bound, and a service that is down stops only its own callers', async () => {
  const call = defineEffect({ run: async () => {}, concurrency: 1, timeoutMs: 3_600_000 });
  const busy = defineActor({
    name: 'busy',
    messages: {
      shout: {
        schema: Type.Integer(),
        handle: (context, count) => void upTo(count).map(() => context.publish('all:a', { kind: 'shout' })),
      },
      call: {
        allow: 'user',
        schema: Type.Object({}),
        handle: (context) => void upTo(60).map(() => context.start('call', null)),
      },
    },
    effects: { call: { call } },
  });
  const features = [...standardFeatures, defineFeature({ name: 'busy', actors: [busy, counter] })];
  const webhooks = [
    {
      name: 'down',
      url: 'http://127.0.0.1:1',
      secret: `whsec_${'A'.repeat(32)}`,
      kinds: ['shout'],
      timeoutMs: 600_000,
    },
  ];
  const hubbub = await startHubbub(
    { features, webhooks, limits: false, partitions: 1, backlogLimit: 50 },
    { logLevel: 'silent' },
  );
  onTestFinished(() => hubbub.close());
  hubbub.stubWebhook('down');
  hubbub.stub(call);
  const statusOf = async (method, path) => (await hubbub.request(method, path, { as: 'ann' })).status;

  await hubbub.send(busy, 'a', 'shout', 200);
  await eventually(async () => expect(await statusOf('POST', '/v1/actors/busy/a/call')).toBe(503));
  expect([await statusOf('PUT', '/v1/targets/video/like'), await statusOf('POST', '/v1/actors/counter/a/add')]).toEqual(
    [202, 202],
  );

  await hubbub.advance(11_000);
  await eventually(async () => expect(await hubbub.deadLetters()).toHaveLength(150));
  expect(await hubbub.sql("select from hubbub.effects where name = 'webhook/down'")).toHaveLength(50);
});
