import { afterAll, beforeAll, expect, test } from 'vitest';
import { openPostgres } from '../../dist/platform/database/postgres.js';
import { silentLogger } from '../support/databases.ts';
import { eventually, Hubbub } from '../support/hubbub.ts';
import { freePorts, privateBroker } from '../support/kafka-brokers.ts';
import { runCommand } from '../support/node.ts';
import { operatorOf, scrape, shadowOptions } from '../support/operator.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';

const [port, controllerPort] = await freePorts(2);
const broker = privateBroker({ port, controllerPort });
const hubbub = new Hubbub();
const { post, admin, call } = operatorOf(hubbub);
let postgres;
let replica;
let redis;

beforeAll(async () => {
  await Promise.all([broker.start(), hubbub.prepare(shadowOptions({ partitions: 1 }, { HUBBUB_ROLES: 'ingress' }))]);
  const { DATABASE_URL, REDIS_URL } = hubbub.env;
  [postgres, replica, redis] = await Promise.all([DATABASE_URL, DATABASE_URL, REDIS_URL].map(startTcpProxy));
  const urls = { DATABASE_URL: postgres.url, DATABASE_REPLICA_URL: replica.url, REDIS_URL: redis.url };
  Object.assign(hubbub.env, urls, { KAFKA_BROKERS: broker.address });
  await hubbub.addNode();
}, 180_000);

afterAll(async () => {
  await hubbub.destroy();
  await Promise.all([broker.remove(), postgres?.close(), replica?.close(), redis?.close()]);
});

const scrapeShows = (service, isUp) =>
  eventually(async () => {
    const samples = await scrape(hubbub.first);
    expect(samples[`hubbub_service_up{service="${service}"}`]).toBe(Number(isUp));
    return samples;
  }, 50_000);

test('with no processor, a partition shows its backlog, its age and no owner', async () => {
  for (const text of ['a', 'b', 'c']) await post('ledger', 'a', 'note', { text });
  await eventually(async () => {
    const samples = await scrape(hubbub.first);
    expect(samples['hubbub_partition_lag_events{partition="0"}']).toBe(3);
    expect(samples['hubbub_partition_lag_seconds{partition="0"}']).toBeGreaterThan(1);
  });
  expect((await admin('status')).partitions).toMatchObject([{ backlog: 3, nextOffset: 0, owner: null }]);
});

test('browsing goes to the replica, and status does not', async () => {
  await admin('actors/ledger');
  replica.cut();
  expect([(await call('actors/ledger')).status, (await call('status')).status]).toEqual([503, 200]);
  const { code, stderr } = await runCommand(['start'], hubbub.env, hubbub.folder);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Cannot reach Postgres at DATABASE_REPLICA_URL')]);
  replica.restore();
});

test('a read-only pool refuses writes', async () => {
  const db = openPostgres(postgres.url, { logger: silentLogger, isReadOnly: true });
  await expect(db.query('delete from hubbub.dead_letters')).rejects.toMatchObject({ code: '25006' });
  await db.close();
});

test('a scrape answers without Redis', async () => {
  expect((await scrapeShows('redis', true)).hubbub_redis_memory_bytes).toBeGreaterThan(0);
  redis.silence();
  expect(await scrapeShows('redis', false)).not.toHaveProperty('hubbub_redis_memory_bytes');
  redis.restore();
  await scrapeShows('redis', true);
});

test('a scrape answers while Postgres is silent, and gives no stale counts', async () => {
  postgres.silence();
  const samples = await scrapeShows('database', false);
  expect(samples).not.toHaveProperty('hubbub_dead_letters');
  expect(samples).toMatchObject({ hubbub_events_accepted_total: 3, 'hubbub_partition_lag_events{partition="0"}': 3 });
  postgres.cut();
  postgres.restore();
  expect(await scrapeShows('database', true)).toHaveProperty('hubbub_dead_letters', 0);
});

test('a scrape and status answer without Kafka', async () => {
  await broker.stop('SIGKILL');
  expect(await scrapeShows('log', false)).not.toHaveProperty(['hubbub_partition_lag_events{partition="0"}']);
  expect((await admin('status')).partitions).toMatchObject([{ backlog: null, lagSeconds: null }]);
});
