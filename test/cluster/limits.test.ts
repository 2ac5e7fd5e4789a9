import fc from 'fast-check';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { limitOf, take } from '../../features/limits/index.ts';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, Hubbub, unique } from '../support/hubbub.ts';
import { services } from '../support/services.ts';
import { service, useSocial } from '../support/social.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';

test.each(['cut', 'silence'])(
  'each node counts alone while Redis is away (%s), and together after',
  async (fault) => {
    const proxy = await proxyForTest(services.redisUrl);
    const hubbub = new Hubbub();
    onTestFinished(() => hubbub.destroy());
    await hubbub.start({ config: { limits: { writes: { perDay: 2 } } }, env: { REDIS_URL: proxy.url } });
    const { first, second } = hubbub;
    async function statuses(as, nodes) {
      const found = [];
      for (const node of nodes) found.push((await node.request('POST', '/v1/me/check-ins', { as })).status);
      return found;
    }

    expect(await statuses('ann', [first, second, first])).toEqual([202, 202, 429]);
    proxy[fault]();
    expect(await statuses('bob', [first, first, first, second])).toEqual([202, 202, 429, 202]);
    // The node remembers the write that it let through before.
    expect(await statuses('ann', [first, first])).toEqual([202, 429]);
    proxy.restore();
    await eventually(async () => expect(await statuses(unique(), [first, second, first])).toEqual([202, 202, 429]));
  },
  120_000,
);

test('Redis counts as a node alone does, by the time that has passed and whatever its own clock says', async () => {
  const redis = new Redis(services.redisUrl, { keyPrefix: `${unique('limits')}:` });
  onTestFinished(async () => {
    await redis.del(
      '{limits}:clock',
      ...['rates', 'queue'].flatMap((name) => [`{limits}:${name}:newer`, `{limits}:${name}:older`]),
    );
    redis.disconnect();
  });
  let elapsedMs = 0;
  const nodeWith = (more) => ({
    elapsed: () => elapsedMs,
    measure() {},
    logger: { warn: expect.unreachable },
    ...more,
  });
  const [alone, ...cluster] = [nodeWith({}), nodeWith({ redis }), nodeWith({ redis })];
  // Redis itself expires the keys of retries, so here they last for the whole test.
  const rates = limitOf('rates', 'Writes', { perSecond: 2, perMinute: 5, perDay: 12 }, 1e12);
  const queue = { name: 'queue', windows: [{ most: 2, lengthMs: 60_000 }] };
  for (const node of cluster) await take(node, [{ limit: rates, key: 'first' }]);

  const step = fc.record({
    afterMs: fc.constantFrom(0, 0, 0, 400, 1000, 25_000, 40_000_000),
    key: fc.constantFrom('ann', 'bob'),
    retryKey: fc.constantFrom(undefined, undefined, undefined, 'retry'),
    isGivenBack: fc.boolean(),
    jumpMs: fc.constantFrom(-3_600_000, 172_800_000),
  });
  const endings = new Set();
  for (const [index, { afterMs, key, retryKey, isGivenBack, jumpMs }] of fc
    .sample(step, { seed: 1, numRuns: 400 })
    .entries()) {
    elapsedMs += afterMs;
    // To the script, this is the same as a jump of Redis's clock since the last call.
    await redis.hincrby('{limits}:clock', 'wall', -jumpMs);
    const charges = [
      { limit: rates, key, retryKey: retryKey && `${key}${index >> 4}` },
      { limit: queue, key: 'target' },
    ];
    async function ending(node) {
      try {
        const { waitMs, giveBack } = await take(node, charges);
        if (isGivenBack && index % 3 === 0) await giveBack();
        return [waitMs > 0 ? 'queued' : 'passed', Math.round(waitMs / 1000)];
      } catch ({ message, options }) {
        return [message, Math.round(options.retryAfterSeconds)];
      }
    }
    const expected = await ending(alone);
    expect(await ending(cluster[index % 2]), `step ${index}`).toEqual(expected);
    endings.add(expected[0]);
  }
  expect(endings.size).toBe(5);
});

describe('with no processor, so that the backlog only grows', () => {
  const { hubbub } = useSocial({
    config: { limits: false, backlogLimit: 100, partitions: 1 },
    env: { HUBBUB_ROLES: 'ingress' },
    nodeCount: 1,
  });

  test('views are shed first, then deep pages, then likes, while comments go on', async () => {
    // Without a name, so that no profile adds to the backlog.
    const caller = { ...service, headers: { 'hubbub-user': 'ann' } };
    const statusOf = async (method, path) => (await hubbub.first.request(method, path, caller)).status;
    const view = () => statusOf('POST', '/v1/targets/video/views');
    const deepPage = () => statusOf('GET', '/v1/me/suggestions');
    const like = () => statusOf('PUT', '/v1/targets/video/like');
    const pile = (count) => Promise.all(upTo(count).map(() => statusOf('POST', '/v1/me/check-ins')));
    const untilShed = (call) => expect.poll(call, { interval: 1000, timeout: 7000 }).toBe(503);

    expect([await view(), await deepPage(), await like()]).toEqual([202, 200, 202]);
    await pile(50);
    await untilShed(view);
    expect([await deepPage(), await like()]).toEqual([200, 202]);
    await pile(19);
    await untilShed(deepPage);
    expect(await like()).toBe(202);
    await pile(17);
    await untilShed(like);
    expect(
      (await hubbub.first.request('POST', '/v1/targets/video/comments', { ...caller, body: { text: 'Hello' } })).status,
    ).toBe(202);
  });
});
