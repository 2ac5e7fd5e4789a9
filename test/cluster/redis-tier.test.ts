import { randomUUID } from 'node:crypto';
import { beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { dropCachedPages } from '../../operations/users/cached-pages.ts';
import { packParcel } from '../../platform/redis/parcel.ts';
import { openRedisCache, openRedisTier } from '../../platform/redis/redis-tier.ts';
import { recordingLogger, silentLogger } from '../support/databases.ts';
import { eventually } from '../support/log-contract.ts';
import { requireServices, services } from '../support/services.ts';
import { describeSharedContract, write } from '../support/shared-contract.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';

let prefix: string;
beforeAll(requireServices);
beforeEach(() => {
  prefix = `test-${randomUUID()}`;
});

describeSharedContract('The Redis tier', () => openRedisTier(services.redisUrl, prefix, silentLogger));

async function open({ url = services.redisUrl, logger = silentLogger, under = prefix } = {}) {
  const tier = await openRedisTier(url, under, logger);
  onTestFinished(() => tier.close());
  const heard: string[] = [];
  return {
    ...tier,
    heard,
    text: async (key: string) => (await tier.cache.get([key]))[0]?.value.toString(),
    async listen(topic: string) {
      const unsubscribe = tier.bus.subscribe(topic, (payload) => heard.push(payload.toString()));
      await eventually(async () => expect(await tier.redis.pubsub('CHANNELS', `${under}:${topic}`)).toHaveLength(1));
      return unsubscribe;
    },
  };
}

test('a page that was loaded before an erasure emptied the cache stays out', async () => {
  const { redis, text } = await open({ under: `${prefix}-erased` });
  const cache = openRedisCache(services.redisUrl, `${prefix}-erased`, silentLogger);
  onTestFinished(() => cache.close());
  const { epoch } = cache;
  expect(await dropCachedPages(redis)).toBeUndefined();
  await cache.put([write('page:a', 1, 'secret')], { epoch });
  await cache.put([write('page:b', 1, 'secret')], { epoch });
  await cache.put([write('page:c', 1, 'clean')], { epoch: cache.epoch });
  expect(await Promise.all(['page:a', 'page:b', 'page:c'].map(text))).toEqual([undefined, undefined, 'clean']);
  await redis.del('cache-epoch');
});

test('never replaces a higher version, within a call or across nodes', async () => {
  const [one, other] = [await open(), await open()];
  const high = Number.MAX_SAFE_INTEGER;
  await one.cache.put([write('a', 10, 'ten'), write('a', 9, 'nine'), write('b', high, 'high'), write('c', 1, 'old')]);
  await other.cache.put([write('a', 2, 'two'), write('b', high - 1, 'lower'), write('c', 1, 'same')]);
  expect(await Promise.all(['a', 'b', 'c'].map(other.text))).toEqual(['ten', 'high', 'same']);
});

test('keeps the expiry of an existing key only when asked to', async () => {
  const { cache, redis, text } = await open();
  await cache.put([write('kept', 1, 'a', 30_000), write('renewed', 1, 'a', 30_000)]);
  await cache.put([write('kept', 2, 'b', 90_000), write('new', 2, 'b', 90_000.5)], { keepExpiry: true });
  await cache.put([write('renewed', 2, 'b', 90_000)]);
  const expiries = await Promise.all(['kept', 'new', 'renewed'].map((key) => redis.pttl(key)));
  expect(expiries.map((ttlMs) => (ttlMs > 30_000 ? 'long' : ttlMs > 0 && 'short'))).toEqual(['short', 'long', 'long']);
  expect(await text('kept')).toBe('b');
});

test('takes thousands of keys in one command, and bytes that crossed a thread', async () => {
  const { cache, redis } = await open();
  const keys = Array.from({ length: 2000 }, (_, index) => `key ${index}`);
  const sent = vi.spyOn(redis, 'sendCommand');
  await cache.put(
    keys.map((key, version) => ({ key, version, value: Uint8Array.of(0, 255) as Buffer, ttlMs: 20_000 })),
  );
  expect(await cache.has(keys)).toEqual(keys.map(() => true));
  expect(await cache.get(keys)).toEqual(keys.map((_, version) => ({ version, value: Buffer.of(0, 255) })));
  expect(sent).toHaveBeenCalledTimes(3);
});

test('keys and topics stay under their prefix', async () => {
  const [one, stranger, neighbour] = [await open(), await open({ under: `other-${prefix}` }), await open()];
  await one.cache.put([write('a', 1, 'one')]);
  expect(await one.redis.keys(`*${prefix}*`)).toEqual([`${prefix}:a`]);
  expect(await stranger.cache.has(['a'])).toEqual([false]);
  await neighbour.listen('news');
  stranger.bus.publish('news', Buffer.from('foreign'));
  await stranger.cache.has(['a']);
  one.bus.publish('news', Buffer.from('own'));
  await eventually(() => expect(neighbour.heard).toEqual(['own']));
});

test('other nodes hear a hint in order, its sender hears it once, and an unused topic is let go', async () => {
  const [one, other] = [await open(), await open()];
  const stopOther = await other.listen('news');
  const stopOne = await one.listen('news');
  await eventually(async () => expect((await one.redis.pubsub('NUMSUB', `${prefix}:news`))[1]).toBe(2));
  for (const text of ['1', '2']) one.bus.publish('news', Buffer.from(text));
  await eventually(() => expect(other.heard).toEqual(['1', '2']));
  other.bus.publish('news', Buffer.from('3'));
  await eventually(() => expect(one.heard).toEqual(['1', '2', '3']));
  stopOne();
  stopOther();
  await eventually(async () => expect(await one.redis.pubsub('CHANNELS', `${prefix}:*`)).toEqual([]));
});

test.each(['cut', 'silence'] as const)('rides out an outage (%s), logs it once and recovers', async (fault) => {
  const proxy = await proxyForTest(services.redisUrl);
  const { logger, lines } = recordingLogger();
  const [one, other] = [await open({ url: proxy.url, logger }), await open()];
  const reconnected = vi.fn();
  one.bus.onReconnect(reconnected);
  await one.listen('before');
  await one.cache.put([write('a', 1, 'one')]);

  proxy[fault]();
  await one.cache.put([write('a', 2, 'dropped')]);
  expect([await one.text('a'), await one.cache.has(['a'])]).toEqual([undefined, [false]]);
  one.bus.subscribe('during', (payload) => one.heard.push(payload.toString()));
  one.bus.publish('before', Buffer.from('local'));
  expect(reconnected).not.toHaveBeenCalled();

  proxy.restore();
  await eventually(() => expect(reconnected).toHaveBeenCalledOnce());
  for (const topic of ['before', 'during']) other.bus.publish(topic, Buffer.from(topic));
  await eventually(() => expect(one.heard).toEqual(['local', 'before', 'during']));
  await eventually(async () => expect(await one.text('a')).toBe('one'));
  await eventually(() =>
    expect(lines.map((line) => line.msg)).toEqual([expect.stringMatching(/failing/), 'Redis is back']),
  );
});

test('the cache alone keeps a write made as it opens, and opens during an outage', async () => {
  const proxy = await proxyForTest(services.redisUrl);
  const early = openRedisCache(proxy.url, prefix, silentLogger);
  await early.put([write('a', 1, 'one')]);
  await early.close();
  proxy.cut();
  const late = openRedisCache(proxy.url, prefix, silentLogger);
  onTestFinished(() => late.close());
  expect(await late.has(['a'])).toEqual([false]);
  proxy.restore();
  await eventually(async () => expect(await late.has(['a'])).toEqual([true]));
});

test.each([
  ['is away', 'cut', /Cannot reach Redis at REDIS_URL/],
  ['is silent', 'silence', /Cannot reach Redis at REDIS_URL/],
  ['does not know the user', 'restore', /refused the credentials in REDIS_URL/],
] as const)('fails at start, without the password, when Redis %s', async (_, fault, message) => {
  const proxy = await proxyForTest(services.redisUrl);
  proxy[fault]();
  const { logger, lines } = recordingLogger();
  const error = await open({ url: proxy.url.replace('//', '//nobody:hunter2@'), logger }).catch((caught) => caught);
  expect(error).toMatchObject({ name: 'StartupError', message: expect.stringMatching(message) });
  expect(error.message).not.toContain('hunter2');
  expect(lines).toEqual([]);
});

test('refuses an address that is not a Redis URL', async () => {
  await expect(open({ url: services.redisUrl.replace('redis://', '') })).rejects.toThrow(
    /REDIS_URL is not a Redis URL/,
  );
});

test("another node hears a parcel's messages byte for byte, on its own topics and until it leaves them", async () => {
  const [one, other] = [await open(), await open()];
  const leave = await other.listen('news:茶');
  await other.listen('empty');
  const texts = { unheard: 'a', 'news:茶': `\0${'long '.repeat(20_000)}`, empty: '' };
  one.bus.publishParcel(packParcel(Object.entries(texts).map(([topic, text]) => [topic, Buffer.from(text)])));
  await eventually(() => expect(other.heard).toEqual([texts['news:茶'], '']));
  leave();
  await eventually(async () => expect(await one.bus.countListeners(Object.keys(texts))).toEqual([0, 0, 1]));
});
