import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { eventually, isCluster, tokenFor, unique } from '../support/hubbub.ts';
import { runCommand, SECRET } from '../support/node.ts';
import { adminToken, scrape, useOperator } from '../support/operator.ts';
import { gate, startService } from '../support/workshop.ts';

const { opened, open } = gate();
const service = await startService(() => opened.then(() => [200, 'at last']));
afterAll(service.close);
const { hubbub, ask, post, admin, call, walk, command, commandJson } = useOperator({}, { SERVICE_URL: service.url });

test("every admin route is in the OpenAPI document, and is closed to all but admins, and to services where users' data is handled", async () => {
  const { paths } = (await hubbub.first.get('/openapi.json')).body;
  const routes = Object.entries(paths).filter(([path]) => path.startsWith('/v1/admin/'));
  expect(routes).toHaveLength(18);
  const openToServices = ['/v1/admin/users/{id}/data', '/v1/admin/users/{id}/erase', '/v1/admin/erasures/{id}'];
  for (const [path, methods] of routes) {
    const almostAdmin = tokenFor('ann', {
      roles: ['moderator', 'agent', ...(openToServices.includes(path) ? [] : ['service'])],
    });
    const send = (token) =>
      hubbub.first.request(Object.keys(methods)[0].toUpperCase(), path.replaceAll(/[{}]/g, ''), { token });
    expect([(await send(undefined)).status, (await send(almostAdmin)).status], path).toEqual([401, 403]);
  }
});

test('status names an owner for each partition, and counts what was applied', async () => {
  await Promise.all(['a', 'b', 'c'].map((key) => ask('ledger', key, 'note', { text: key })));
  await eventually(async () => {
    const { nodes, partitions, projections } = await admin('status');
    expect(nodes.map(({ name }) => Number(name.split('/').at(-1))).sort()).toEqual(
      hubbub.nodes.map((node) => node.process.pid).sort(),
    );
    expect(new Set(partitions.map(({ owner }) => owner))).toEqual(new Set(nodes.map(({ name }) => name)));
    expect(partitions).toMatchObject(Array(16).fill({ backlog: 0, lagSeconds: 0 }));
    expect(partitions.reduce((sum, { nextOffset }) => sum + nextOffset, 0)).toBe(3);
    expect(projections).toMatchObject(['totals', 'shadow'].map((name) => ({ name, lagChanges: 0, error: null })));
  }, 50_000);
  expect((await command('status')).stdout).toMatch(/PARTITION +OFFSET.*totals +1 +0 +0 +- +- +ok/s);
});

test('actors and entries are listed in pages, each once', async () => {
  const keys = ['a', 'a/b', 'b', 'c', '～', '😀'];
  const names = Array.from({ length: 25 }, (_, index) => `é/${index}`);
  for (const key of keys) await ask('ledger', key, 'add', { names, amount: 7 });
  expect(await walk('actors/ledger', 2)).toEqual(keys.map((key) => ({ key })));
  const entries = names.toSorted().map((key) => ({ collection: 'amounts', key, version: 1, value: 7 }));
  expect(await walk('actors/ledger/a%2Fb/entries', 10)).toEqual(entries);
  expect(await walk('actors/ledger/a/entries?collection=amount')).toEqual([]);

  const { nextCursor } = await commandJson('actors', 'ledger', '--limit', '5');
  expect((await command('actors', 'ledger', '--cursor', nextCursor)).stdout).toBe('KEY\n😀\n');
  expect((await commandJson('actor', 'ledger', 'a/b', '--collection', 'amounts')).items).toEqual(entries.slice(0, 20));
});

test('an actor shows its state, timers, holds, effects and parked messages', async () => {
  const key = unique();
  await ask('ledger', key, 'remind', { name: 'later', inMs: 3_600_000 });
  expect((await commandJson('actor', 'ledger', key)).timers).toMatchObject({
    count: 1,
    first: [{ name: 'later', delivery: { message: 'note' } }],
  });

  await ask('errand', key, 'note', { text: 'first' });
  await ask('errand', key, 'call', { effect: 'plain', texts: ['slow'], hold: true });
  const { eventId } = (await post('errand', key, 'note', { text: 'behind' })).body;
  await eventually(async () => expect((await admin(`events/${eventId}`)).status).toBe('parked'));
  const shown = await admin(`actors/errand/${key}`);
  expect(shown).toMatchObject({
    state: { notes: ['first'] },
    holds: [shown.effects.first[0].delivery.id],
    effects: { count: 1, first: [{ failures: 0, delivery: { message: 'plain', payload: 'slow' } }] },
    parked: { count: 1, first: [{ delivery: { payload: { text: 'behind' }, callerId: 'ann' } }] },
  });
  expect((await admin('status')).counts).toEqual({ timers: 1, effects: 1, parked: 1, deadLetters: 0 });
  expect((await command('actor', 'errand', key)).stdout).toMatch(/held by.*Effects: 1.*Parked messages: 1.*behind/s);
  open();
  await eventually(async () => expect((await admin(`events/${eventId}`)).status).toBe('applied'));
});

test.each([
  ['actors/nonesuch', 404, 'The types are ledger'],
  ['actors/ledger/nobody', 404, 'No ledger'],
  ['actors/ledger/%00', 400, 'NUL'],
  ['actors/ledger?cursor=AA', 400, 'query.cursor'],
  ['actors/ledger?limit=101', 400, 'query.limit'],
  ['events/nonsense', 400, 'event id'],
  ['dead-letters/99999999999999999999', 400, 'path.id'],
  ['dead-letters?code=nonesuch', 400, 'handler_threw'],
  ['projections/nonesuch', 404, 'totals, shadow'],
])('%s is refused with the cause', async (path, status, detail) => {
  expect((await call(path)).body).toMatchObject({ status, detail: expect.stringContaining(detail) });
});

describe('the commands', () => {
  test("print users' control characters as text", async () => {
    const key = '\x1b[2J\x9b31m\u202e\r\nx\x7f';
    await ask('ledger', key, 'note', { text: key });
    const { eventId } = await ask('ledger', key, 'misbehave', { how: 'throw' });
    const { id } = (await admin(`events/${eventId}`)).deadLetter;
    for (const args of [
      ['actors', 'ledger'],
      ['actor', 'ledger', key],
      ['actor', 'ledger', key, '--json'],
      ['dead-letters', 'list'],
      ['dead-letters', 'show', id],
    ]) {
      const { stdout } = await command(...args);
      expect(stdout).toContain('\\u001b[2J\\u009b31m\\u202e');
      expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    expect((await commandJson('actor', 'ledger', key)).state.notes).toEqual([key]);
  });

  test("find the server by PORT and the secret in the data folder, and don't make a secret", async () => {
    const env = {
      HOST: '0.0.0.0',
      PORT: new URL(hubbub.first.url).port,
      HUBBUB_DATA_DIR: join(hubbub.folder, 'client'),
    };
    mkdirSync(env.HUBBUB_DATA_DIR);
    expect(await runCommand(['status'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no secret'),
    });
    expect(readdirSync(env.HUBBUB_DATA_DIR)).toEqual([]);
    expect((await runCommand(['status'], { ...env, HUBBUB_TOKEN: adminToken })).code).toBe(0);
    writeFileSync(join(env.HUBBUB_DATA_DIR, 'secret'), SECRET);
    expect((await runCommand(['status'], env)).code).toBe(0);
  });

  test('say what is wrong with the server or the secret', async () => {
    const stranger = await startService(() => [200]);
    stranger.close();
    const errorOf = async (env) => {
      const { code, stdout, stderr } = await runCommand(['status'], {
        HUBBUB_URL: hubbub.first.url,
        HUBBUB_SECRET: SECRET,
        ...env,
      });
      expect([code, stdout]).toEqual([1, '']);
      return stderr;
    };
    expect(await errorOf({ HUBBUB_URL: stranger.url })).toMatch(
      /^hubbub: Cannot reach Hubbub at .*ECONNREFUSED.*HUBBUB_URL.*\n$/,
    );
    expect(await errorOf({ HUBBUB_URL: 'localhost:8080' })).toContain('not an http or https URL');
    expect(await errorOf({ HUBBUB_SECRET: `another-${SECRET}` })).toContain('is that of this server');
  });
});

describe('/metrics', () => {
  test('opens to admins, services and the metrics token, which opens nothing else', async () => {
    const token = (await command('metrics-token')).stdout.trim();
    const statusWith = async (token, path = '/metrics') => (await hubbub.first.get(path, { token })).status;
    const tokens = [
      undefined,
      '0'.repeat(64),
      tokenFor('ann'),
      tokenFor('backend', { roles: ['service'] }),
      adminToken,
      token,
    ];
    expect(await Promise.all(tokens.map((given) => statusWith(given)))).toEqual([401, 401, 403, 200, 200, 200]);
    expect(await statusWith(token, '/v1/admin/status')).toBe(401);
  });

  test('counts requests by route and status, and measures every pool', async () => {
    for (const name of ['x', 'y', 'y']) await hubbub.first.get(`/totals/${name}`);
    await hubbub.first.get('/totals/x', { token: 'bad' });
    const samples = await scrape(hubbub.first);
    const route = 'method="GET",route="/totals/:key"';
    expect(samples).toMatchObject({
      [`hubbub_http_requests_total{${route},status="200"}`]: 3,
      [`hubbub_http_requests_total{${route},status="401"}`]: 1,
      [`hubbub_http_requests_total{${route},status="500"}`]: 0,
      [`hubbub_http_request_seconds_bucket{${route},le="60"}`]: 4,
      [`hubbub_http_request_seconds_count{${route}}`]: 4,
      'hubbub_service_up{service="database"}': 1,
      'hubbub_service_up{service="log"}': 1,
      hubbub_timers: 1,
    });
    expect(samples[`hubbub_http_request_seconds_sum{${route}}`]).toBeGreaterThan(0);
    for (const pool of ['main', 'processor-0', 'processor-1', 'projections-0', ...(isCluster ? ['admin'] : [])]) {
      expect(samples[`hubbub_queries_total{pool="${pool}"}`], pool).toBeGreaterThan(0);
      expect(samples[`hubbub_pool_busy_seconds_total{pool="${pool}"}`], pool).toBeGreaterThan(0);
    }
  });

  test('counts a slow query', async () => {
    const slowCount = async () => (await scrape(hubbub.first))['hubbub_slow_queries_total{pool="main"}'];
    const before = await slowCount();
    await hubbub.first.request('POST', '/sql', {
      token: adminToken,
      body: { text: 'select pg_sleep(0.3)', params: [] },
    });
    expect(await slowCount()).toBeGreaterThan(before);
  });
});
