// The client against a real node, with a faulty network in between.
import { createClient } from 'hubbub/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, tokenFor, unique } from '../support/hubbub.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';
import { useWorkshop } from '../support/workshop.ts';

const { hubbub, notes, ask } = useWorkshop({ channelHistory: 4 });
const expiring = (user, seconds) => tokenFor(user, { exp: Math.ceil(Date.now() / 1000) + seconds });
const announce = (channel, text) => ask('ledger', channel, 'announce', { channel, kind: 'said', text });

function clientOf(options = {}) {
  const client = createClient({ url: hubbub.first.url, token: tokenFor('ann'), ...options });
  onTestFinished(() => client.close());
  return client;
}

function listen(client, channel, cursor?) {
  const heard = { texts: [], reloads: 0, liveness: [], refusal: undefined, cursor };
  const stop = client.subscribe(channel, {
    cursor,
    onEvents(events, next) {
      heard.texts.push(...events.map(({ text }) => text));
      heard.cursor = next;
    },
    onReload: () => heard.reloads++,
    onLive: (isLive) => heard.liveness.push(isLive),
    onRefused: ({ code }) => (heard.refusal = code),
  });
  return Object.assign(heard, { stop, until: (expected) => eventually(() => expect(heard).toMatchObject(expected)) });
}

describe('writes', () => {
  test("an actor's result, rejection and failure reach the caller, whatever its key", async () => {
    const key = unique('茶/?#%:key ');
    const ledger = clientOf().actor('ledger', key);
    expect(await ledger.apply('note', { text: 'a' })).toMatchObject({ result: { count: 1 } });
    const accepted = await ledger.write('note', { text: 'b' });
    expect(await accepted.outcome()).toEqual({ eventId: accepted.eventId, status: 'applied', result: { count: 2 } });
    expect(await notes('ledger', key)).toEqual(['a', 'b']);
    await expect(ledger.apply('add', { names: ['x'], amount: -1 })).rejects.toMatchObject({ code: 'overdrawn' });
    await expect(ledger.apply('misbehave', { how: 'throw' })).rejects.toMatchObject({ code: 'handler_threw' });
    await expect(ledger.write('note', {})).rejects.toMatchObject({ status: 400, field: 'body.text' });
  });

  test.each(['..', '.', '', '\ud800', 7])('the key %j, which no URL can carry, is refused by name', async (key) => {
    const writing = clientOf().actor('ledger', key).write('note', { text: 'a' });
    await expect(writing).rejects.toMatchObject({ code: 'invalid_request', field: 'path.key' });
  });

  test('a write whose answer is lost is sent again, and applies once', async () => {
    const [proxy, key] = [await proxyForTest(hubbub.first.url), unique()];
    let attempts = 0;
    const flaky = (...request) => {
      if (++attempts === 1) proxy.cutAtNextAnswer();
      else proxy.restore();
      return fetch(...request);
    };
    await clientOf({ url: proxy.url, fetch: flaky }).actor('ledger', key).apply('note', { text: 'once' });
    expect(attempts).toBeGreaterThan(1);
    expect(await notes('ledger', key)).toEqual(['once']);
  });

  test('a write that was given up on names the key that makes it safe to repeat', async () => {
    const [proxy, key] = [await proxyForTest(hubbub.first.url), unique()];
    proxy.cutAtNextAnswer();
    const hasty = clientOf({ url: proxy.url, retryForMs: 0 }).actor('ledger', key);
    const { code, idempotencyKey } = await hasty.write('note', { text: 'once' }).catch((error) => error);
    expect(code).toBe('unreachable');
    await clientOf().actor('ledger', key).apply('note', { text: 'once' }, { idempotencyKey });
    expect(await notes('ledger', key)).toEqual(['once']);
  });

  test('an attempt on a dead network times out', async () => {
    const proxy = await proxyForTest(hubbub.first.url);
    proxy.silence();
    const calling = clientOf({ url: proxy.url, timeoutMs: 200, retryForMs: 0 }).call('GET /totals/x');
    await expect(calling).rejects.toMatchObject({ code: 'unreachable' });
  });

  test('a service gets the outcome of what it did for a user', async () => {
    const ledger = clientOf({ token: tokenFor('backend', { roles: ['service'] }) }).actor('ledger', '茶');
    const { outcome } = await ledger.write('own', {}, { actFor: '茶' });
    expect(await outcome()).toMatchObject({ status: 'applied' });
  });

  test('a refused token is replaced once, by one fetch for all callers', async () => {
    const tokens = [`${tokenFor('ann')}x`, tokenFor('ann'), 'unused'];
    const ledger = clientOf({ token: async () => tokens.shift() }).actor('ledger', unique());
    await Promise.all(['a', 'b', 'c'].map((text) => ledger.apply('note', { text })));
    expect(tokens).toEqual(['unused']);
    const hopeless = clientOf({ token: () => 'bad' }).actor('ledger', 'k');
    await expect(hopeless.write('note', { text: 'a' })).rejects.toMatchObject({ code: 'invalid_token' });
  });
});

describe('subscriptions', () => {
  test.each([
    ['cut', 3, { texts: ['before', '0', '1', '2', 'after'], reloads: 1 }],
    ['silence', 3, { texts: ['before', '0', '1', '2', 'after'], reloads: 1 }],
    ['cut', 9, { texts: ['before', 'after'], reloads: 2 }],
  ])('after a %s and %i missed events, it resumes or says to reload', async (fault, missed, expected) => {
    const [proxy, channel] = [await proxyForTest(hubbub.first.url), unique('public:')];
    const heard = listen(clientOf({ url: proxy.url, heartbeatMs: 1000 }), channel);
    await heard.until({ reloads: 1 });
    await announce(channel, 'before');
    await heard.until({ texts: ['before'] });
    proxy[fault]();
    await eventually(() => expect(heard.liveness.at(-1)).toBe(false));
    for (let index = 0; index < missed; index++) await announce(channel, String(index));
    proxy.restore();
    await eventually(() => expect(heard.liveness.at(-1)).toBe(true));
    await announce(channel, 'after');
    await heard.until(expected);
  });

  test('subscribers share a channel, and one that comes back with its cursor misses nothing', async () => {
    const [client, channel] = [clientOf(), unique('public:')];
    const keeper = listen(client, unique('public:'));
    const [first, second] = [listen(client, channel), listen(client, channel)];
    await Promise.all([first, second].map((heard) => heard.until({ reloads: 1 })));
    await announce(channel, 'a');
    await first.until({ texts: ['a'] });
    first.stop();
    await announce(channel, 'b');
    await second.until({ texts: ['a', 'b'] });
    second.stop();
    listen(client, channel, first.cursor).stop();
    const back = listen(client, channel, first.cursor);
    await announce(channel, 'c');
    await back.until({ texts: ['b', 'c'], reloads: 0 });
    expect([first.texts, keeper.liveness]).toEqual([['a'], [true]]);
  });

  test('a socket outlives its first token', async () => {
    const [user, issued] = [unique(), []];
    const token = () => issued[issued.push(expiring(user, 4)) - 1];
    const heard = listen(clientOf({ token }), `private:${user}`);
    await eventually(async () => {
      expect((await hubbub.first.get('/totals/x', { token: issued[0] })).status).toBe(401);
    });
    await announce(`private:${user}`, 'still here');
    await heard.until({ texts: ['still here'], liveness: [true] });
  });

  test('a closed channel, and the end of the only token, end a subscription with the reason', async () => {
    await listen(clientOf(), 'private:bob').until({ refusal: 'forbidden' });
    await listen(clientOf({ token: expiring('bob', 1) }), 'private:bob').until({ refusal: 'invalid_token' });
  });
});
