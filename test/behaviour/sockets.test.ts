import { describe, expect, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, tokenFor, unique } from '../support/hubbub.ts';
import { TestSocket } from '../support/socket.ts';
import { useWorkshop } from '../support/workshop.ts';

const textsOf = (socket) => socket.events.map(({ text }) => text);

describe('with a history of 4 frames', () => {
  const sockets = { maxSubscriptions: 3, maxPerUser: 2, maxFrameBytes: 2048, maxBufferedBytes: 200_000 };
  const { hubbub, ask, sql } = useWorkshop({ channelHistory: 4, sockets, origins: ['https://site.example'] });
  const announce = (channel, text) => ask('ledger', 'speaker', 'announce', { channel, kind: 'said', text });

  async function listen(channel, cursor?, node = hubbub.second) {
    const socket = await node.socket();
    return Object.assign(socket, { subscribed: await socket.subscribe(channel, cursor) });
  }

  test.each([
    [0, true],
    [3, true],
    [9, false],
  ])('P1: a socket that missed %i events resumes on another node: %s', async (missedCount, resumed) => {
    const channel = `public:${unique()}`;
    const before = await listen(channel, undefined, hubbub.first);
    await announce(channel, 'seen');
    const { cursor } = await before.frame(({ type }) => type === 'events');
    await before.close();
    const missed = upTo(missedCount).map(String);
    for (const text of missed) await announce(channel, text);

    const after = await listen(channel, cursor);
    expect(after.subscribed).toMatchObject({ type: 'subscribed', channel, resumed });
    await announce(channel, 'live');
    await eventually(() => expect(textsOf(after)).toEqual([...(resumed ? missed : []), 'live']));
  });

  test.each(['999', 'nonsense', '-1'])('a cursor that was never given means reload: %s', async (cursor) => {
    expect((await listen(`public:${unique()}`, cursor)).subscribed).toMatchObject({ cursor: '0', resumed: false });
  });

  test('a frame whose hint was lost still arrives, and a version without a frame means reload', async () => {
    const channel = `public:${unique()}`;
    const socket = await listen(channel);
    await sql(
      `with raised as (insert into hubbub.channels values ($1, 1)) insert into hubbub.frames values ($1, 1, 1, ${Date.now()}, '[{"text":"quiet"}]')`,
      channel,
    );
    await eventually(() => expect(textsOf(socket)).toEqual(['quiet']));
    await sql('update hubbub.channels set version = 2 where name = $1', channel);
    expect(await socket.frame(({ type }) => type === 'subscribed', 1)).toMatchObject({ cursor: '2', resumed: false });
  });

  test('P2: a subscriber that stops reading is closed and told why, and the other gets everything', async () => {
    const channel = `public:${unique()}`;
    const [stalled, reading] = [await listen(channel), await listen(channel)];
    stalled.ws.pause();
    const token = tokenFor('operator', { roles: ['admin'] });
    const wasClosed = async () => (await hubbub.second.get('/metrics', { token })).body.includes('"slow_reader"} 1');
    let sentCount = 0;
    // The kernel's buffers hide the first few megabytes.
    while (sentCount < 500 && (sentCount % 10 > 0 || !(await wasClosed()))) {
      await announce(channel, `${sentCount++} `.padEnd(60_000, '.'));
      await reading.frame(({ type }) => type === 'events', sentCount);
    }
    stalled.ws.resume();
    expect(await stalled.closed).toEqual({ code: 1013, reason: 'slow_reader' });
    expect(stalled.events.length).toBeLessThan(sentCount);
    expect(textsOf(reading).map(Number.parseFloat)).toEqual(upTo(sentCount));
  }, 120_000);

  test("a channel's rule decides who subscribes, and is asked again for a new token", async () => {
    const [user, other] = [unique(), unique()];
    const channel = `private:${user}`;
    expect((await listen(channel)).subscribed).toMatchObject({ type: 'error', code: 'unauthenticated', channel });
    expect(await (await hubbub.second.socket(other)).subscribe(channel)).toMatchObject({ code: 'forbidden' });
    const own = await hubbub.second.socket(user);
    expect(await own.subscribe('unknown:kind')).toMatchObject({ code: 'forbidden' });
    expect(await own.subscribe(channel)).toMatchObject({ type: 'subscribed' });
    await own.ask({ type: 'auth', token: tokenFor(user, { muted: true }) }, 'ready');
    expect(own.frames).toContainEqual({ type: 'unsubscribed', channel, code: 'forbidden' });
    await announce(channel, 'secret');
    await own.ask({ type: 'ping' }, 'pong');
    expect(own.events).toEqual([]);
  });

  test('a rule that is asked again expels those whom it refuses, and the others go on', async () => {
    const [club, member, outcast] = [unique(), unique(), unique()];
    const [staying, leaving] = [await hubbub.second.socket(member), await hubbub.second.socket(outcast)];
    for (const socket of [staying, leaving]) await socket.subscribe(`club:${club}`);
    await ask('ledger', club, 'note', { text: outcast });
    await ask('ledger', club, 'announce', { channel: `club:${club}`, kind: 'review', text: 'members only' });
    await eventually(() => expect(textsOf(staying)).toEqual(['members only']));
    expect(await leaving.frame(({ type }) => type === 'unsubscribed')).toMatchObject({ code: 'forbidden' });
    expect(leaving.events).toEqual([]);
  });

  test('a socket closes when its token expires, unless the token was refreshed', async () => {
    const exp = Math.floor(Date.now() / 1000) + 4;
    const user = unique();
    const [lapsing, refreshed] = await Promise.all([
      hubbub.second.socket(user, { exp }),
      hubbub.second.socket(user, { exp }),
    ]);
    await refreshed.ask({ type: 'auth', token: tokenFor(user) }, 'ready');
    expect(await lapsing.closed).toEqual({ code: 4401, reason: 'token_expired' });
    await refreshed.ask({ type: 'ping' }, 'pong');
    await refreshed.ask({ type: 'auth', token: tokenFor('someone else') }, 'ready');
    expect(await refreshed.closed).toEqual({ code: 4401, reason: 'invalid_token' });
  });

  test('subscriptions, sockets per user, frame size and frame rate are limited', async () => {
    const user = unique();
    const [first, second, third] = [
      await hubbub.second.socket(user),
      await hubbub.second.socket(user),
      await hubbub.second.socket(user),
    ];
    expect((await third.closed).code).toBe(4429);
    for (const index of upTo(3)) await first.subscribe(`public:${index}`);
    expect(await first.subscribe('public:3')).toMatchObject({ code: 'too_many_subscriptions' });
    await first.ask({ type: 'unsubscribe', channel: 'public:0' }, 'unsubscribed');
    expect(await first.subscribe('public:3')).toMatchObject({ type: 'subscribed' });
    first.ws.send('x'.repeat(2049));
    expect((await first.closed).code).toBe(1009);
    for (const _ of upTo(1000)) second.ws.send('{"type":"ping"}');
    expect((await second.closed).code).toBe(1008);
  });

  test.each([
    'nonsense',
    'null',
    '{"type":"dance"}',
    '{"type":"subscribe"}',
    '{"type":"subscribe","channel":"public:\\u0000"}',
  ])('a bad frame gets an error, and the socket goes on: %s', async (text) => {
    const socket = await hubbub.second.socket();
    socket.ws.send(text);
    expect((await socket.frame(({ type }) => type === 'error')).code).toMatch(/^invalid_/);
    expect(await socket.ask({ type: 'ping' }, 'pong')).toEqual({ type: 'pong' });
  });

  test('only listed origins get a socket or CORS headers', async () => {
    await expect(TestSocket.open(hubbub.first.url, { origin: 'https://elsewhere.example' })).rejects.toThrow('403');
    for (const origin of ['https://site.example', hubbub.first.url])
      await (await TestSocket.open(hubbub.first.url, { origin })).close();
    const allowed = async (origin) =>
      (await hubbub.first.get('/totals/a', { headers: { origin } })).headers.get('access-control-allow-origin');
    expect([await allowed('https://site.example'), await allowed('https://elsewhere.example')]).toEqual([
      'https://site.example',
      null,
    ]);
  });

  test('SIGTERM says goodbye, and the socket resumes after the restart', async () => {
    const channel = `public:${unique()}`;
    const before = await listen(channel);
    await hubbub.restart('SIGTERM');
    expect((await before.closed).code).toBe(1001);
    await announce(channel, 'missed');
    const after = await listen(channel, before.subscribed.cursor);
    await eventually(() => expect(textsOf(after)).toEqual(['missed']));
  }, 120_000);
});

describe('with short deadlines', () => {
  const { hubbub } = useWorkshop({ sockets: { authDeadlineMs: 1500, heartbeatMs: 1500 } });

  test('a silent socket and a dead one are closed, and a subscribed one stays', async () => {
    const subscribed = await hubbub.first.socket();
    await subscribed.subscribe('public:a');
    const dead = await TestSocket.open(hubbub.first.url, { autoPong: false });
    await dead.ask({ type: 'auth', token: tokenFor('ann') }, 'ready');
    const silent = await hubbub.first.socket();
    expect(await silent.closed).toEqual({ code: 4408, reason: 'auth_deadline' });
    expect((await dead.closed).code).toBe(1006);
    expect(await subscribed.ask({ type: 'ping' }, 'pong')).toEqual({ type: 'pong' });
  });
});
