import { afterAll, beforeAll, expect, test } from 'vitest';
import { runSql } from '../../loadtest/lab/services.ts';
import { eventually, Hubbub, unique } from '../support/hubbub.ts';
import { keyForEachPartition } from '../support/owners.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';
import { workshopOf, workshopOptions } from '../support/workshop.ts';

const hubbub = new Hubbub();
const { ask, post, expectNotes, sql } = workshopOf(hubbub);
const total = async (node, name) => (await node.get(`/totals/${name}`)).body.total;
let postgres;
let redis;
let directUrl;

beforeAll(async () => {
  await hubbub.prepare(workshopOptions());
  directUrl = hubbub.env.DATABASE_URL;
  [postgres, redis] = await Promise.all([startTcpProxy(directUrl), startTcpProxy(hubbub.env.REDIS_URL)]);
  Object.assign(hubbub.env, { DATABASE_URL: postgres.url, REDIS_URL: redis.url });
  await hubbub.addNodes(2);
});
afterAll(async () => {
  await hubbub.destroy();
  await Promise.all([postgres.close(), redis.close()]);
});

test('without Postgres, writes are accepted and cached pages served, and nothing becomes a dead letter', async () => {
  const name = unique();
  await ask('ledger', name, 'add', { names: [name], amount: 1 });
  await eventually(async () => expect(await total(hubbub.first, name)).toBe(1));
  postgres.cut();
  await eventually(async () => expect((await hubbub.first.get(`/totals/${unique()}`)).status).toBe(503));
  for (const key of keyForEachPartition(name))
    expect((await post('ledger', key, 'add', { names: [name], amount: 1 })).status).toBe(202);
  await eventually(() => expect(hubbub.first.output).toContain('reaching the database failed'));
  expect([await total(hubbub.first, name), (await hubbub.first.get('/readyz')).status]).toEqual([1, 200]);

  postgres.restore();
  await eventually(async () => expect(await total(hubbub.first, name)).toBe(17));
  expect(await sql('select from hubbub.dead_letters')).toEqual([]);
});

test('without Redis, outcomes, pages, channels and sends stay right on every node', async () => {
  const name = unique();
  const sockets = await Promise.all(hubbub.nodes.map((node) => node.socket('ann')));
  for (const socket of sockets) await socket.subscribe(`public:${name}`);
  for (const node of hubbub.nodes) expect(await total(node, name)).toBe(0);
  redis.cut();
  for (const key of keyForEachPartition(name)) {
    await Promise.all([
      ask('ledger', key, 'add', { names: [name], amount: 1 }),
      ask('ledger', key, 'announce', { channel: `public:${name}`, kind: 'said', text: key }),
      ask('ledger', key, 'forward', { to: name, texts: ['x'] }),
    ]);
  }
  for (const node of hubbub.nodes) await eventually(async () => expect(await total(node, name)).toBe(16));
  for (const socket of sockets)
    await eventually(() => expect(socket.events.map(({ text }) => text)).toEqual(keyForEachPartition(name)));
  await expectNotes('ledger', name, Array(16).fill('x'));
  redis.restore();
  for (const socket of sockets) await socket.frame(({ type }) => type === 'resync');
});

test('a commit from a stale view of a partition is refused whole', async () => {
  await expect(runSql(directUrl, `select hubbub.fence('{0}', '{-1}', '{0}', '{0}')`)).rejects.toThrow('another owner');
});
