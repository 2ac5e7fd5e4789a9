// What needs a clock that moves, or more data than HTTP can bring quickly.
import fc from 'fast-check';
import { startHubbub } from 'hubbub/testing';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { charged, limits } from '../../features/limits/index.ts';
import { defineActor, defineWrite, Type } from '../../index.ts';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually } from '../support/hubbub.ts';
import { idsOf } from '../support/social.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const backend = { id: 'backend', roles: ['service'] };

// The first start builds the database, which is slow on a busy machine.
beforeAll(async () => (await startHubbub()).close(), 240_000);

async function start(config = {}, now = '2030-01-01T00:30:00Z') {
  const hubbub = await startHubbub({ limits: false, ...config }, { now: new Date(now) });
  onTestFinished(() => hubbub.close());
  return hubbub;
}

async function walk(hubbub, path, as?) {
  const items = [];
  const first = `${path}${path.includes('?') ? '&' : '?'}limit=100`;
  for (let next = first; next; ) {
    const { body } = await hubbub.get(next, { as });
    items.push(...body.items);
    next = body.nextCursor && `${first}&cursor=${body.nextCursor}`;
  }
  return items;
}

async function writeAll(hubbub, writes) {
  await Promise.all(writes.map(([as, path, body]) => hubbub.request('PUT', path, { as, body, settle: false })));
  await hubbub.settle();
}

describe('check-ins', () => {
  test('make a streak by local dates, across a month and a clock change', async () => {
    // 23:30 on 30 March in Berlin, where the clocks go forward that night.
    const hubbub = await start({ timeZone: 'Europe/Berlin' }, '2030-03-30T22:30:00Z');
    const checkInAfter = async (hours) => {
      await hubbub.advance(hours * HOUR_MS);
      return (await hubbub.request('POST', '/v1/me/check-ins', { as: 'ann' })).outcome.result;
    };
    const calendar = async (query = '') => (await hubbub.get(`/v1/me/check-ins${query}`, { as: 'ann' })).body;

    expect(await checkInAfter(0)).toEqual({ date: '2030-03-30', isNew: true, streak: 1 });
    expect(await checkInAfter(1)).toEqual({ date: '2030-03-31', isNew: true, streak: 2 });
    expect(await checkInAfter(22)).toEqual({ date: '2030-03-31', isNew: false, streak: 2 });
    expect(await checkInAfter(1)).toEqual({ date: '2030-04-01', isNew: true, streak: 3 });
    await hubbub.advance(DAY_MS);
    expect(await calendar()).toMatchObject({ today: '2030-04-02', checkedInToday: false, streak: 3 });
    await hubbub.advance(DAY_MS);
    expect(await calendar()).toMatchObject({ streak: 0, longestStreak: 3 });
    expect(await checkInAfter(0)).toMatchObject({ streak: 1 });
    expect(await calendar()).toMatchObject({ checkedInToday: true, month: '2030-04', days: [1, 3], total: 4 });
    expect(await calendar('?month=2030-03')).toMatchObject({ days: [30, 31] });
  });

  test('refuse an unknown time zone', async () => {
    await expect(startHubbub({ timeZone: 'Mars/Olympus' })).rejects.toThrow('config.timeZone must be a time zone');
  });
});

test('by default a user may comment once a second, 5 times a minute and 50 times a day', async () => {
  // In place of real comments, whose projections would have to settle at each of the hundred steps.
  const sink = defineActor({ name: 'sink', messages: { post: { schema: Type.Object({}), handle() {} } } });
  const event = () => charged('comments', sink.to('video', 'post', {}));
  const route = defineWrite({ method: 'POST', path: '/comments', summary: 'Comment', allow: 'user', event });
  const hubbub = await start({ limits: {}, features: [limits, { name: 'sink', actors: [sink], routes: [route] }] });
  const post = () => hubbub.request('POST', '/comments', { as: 'ann', settle: false });
  async function expectRefusal(limit, seconds) {
    const { status, body, headers } = await post();
    expect([status, Number(headers['retry-after'])]).toEqual([429, seconds]);
    expect(body.detail).toContain(limit);
    await hubbub.advance(seconds * 1000);
  }
  for (const minute of upTo(10)) {
    for (const second of upTo(5)) {
      expect((await post()).status).toBe(202);
      if (second < 4) await expectRefusal('1 a second', 1);
    }
    if (minute < 9) await expectRefusal('5 a minute', 56);
  }
  await expectRefusal('50 a day', 86_400 - 9 * 60 - 4);
  expect((await post()).status).toBe(202);
});

test('one Idempotency-Key does not get round the limits for ever', async () => {
  const hubbub = await start({ limits: { writes: { perSecond: 1 } } });
  const request = { as: 'ann', headers: { 'idempotency-key': 'k' }, settle: false };
  const responses = await Promise.all(upTo(110).map(() => hubbub.request('POST', '/v1/me/check-ins', request)));
  expect(responses.filter(({ status }) => status === 202)).toHaveLength(101);
});

test('a token costs one event, however many writes it makes', async () => {
  const hubbub = await start();
  for (const index of upTo(5)) await hubbub.request('PUT', `/v1/targets/video-${index}/like`, { as: 'ann' });
  expect(await hubbub.metrics()).toMatch(/^hubbub_events_accepted_total 6$/m);
});

test('an inbox keeps its latest 1,000 notices', async () => {
  const hubbub = await start();
  const follows = (users) => users.map((user) => [user, '/v1/users/star/follow']);
  await writeAll(hubbub, follows(upTo(50).map((index) => `early-${index}`)));
  await writeAll(hubbub, follows(upTo(1000).map((index) => `late-${index}`)));
  const notices = await walk(hubbub, '/v1/me/notifications', 'star');
  expect(notices.map(({ actors }) => actors[0].id.split('-')[0])).toEqual(Array(1000).fill('late'));
  expect((await hubbub.get('/v1/me/notifications/unread', { as: 'star' })).body).toEqual({ count: 100, hasMore: true });
  expect(await hubbub.sql(`select count(*) from hubbub.entries where actor = 'inbox/star'`)).toEqual([{ count: 2001 }]);
});

test('the leaderboard looks past a long run of restricted targets', async () => {
  const hubbub = await start();
  const hidden = upTo(150).map((index) => `/v1/targets/a-${index}`);
  await writeAll(
    hubbub,
    [...hidden, '/v1/targets/z'].map((path) => ['ann', `${path}/like`]),
  );
  await writeAll(
    hubbub,
    hidden.map((path) => [backend, path, { state: 'restricted' }]),
  );
  expect((await hubbub.get('/v1/leaderboard')).body).toEqual({ items: [{ id: 'z', likeCount: 1 }], nextCursor: null });
});

test('the leaderboard reads no restricted target, however many rank first', async () => {
  const hubbub = await start();
  await writeAll(hubbub, [
    ['ann', '/v1/targets/z/like'],
    ['ann', '/v1/targets/a/like'],
    [backend, '/v1/targets/a', { state: 'restricted' }],
  ]);
  // Copies of that restricted target's row and state, which would take a minute to write one by one.
  await hubbub.sql(`insert into target_like_counts select (jsonb_populate_record(one, jsonb_build_object('target', 'a' || n))).*
    from target_like_counts one, generate_series(1, 13200) n where target = 'a'`);
  await hubbub.sql(`insert into hubbub.entries select (jsonb_populate_record(one, jsonb_build_object('actor', actor || n))).*
    from hubbub.entries one, generate_series(1, 13200) n where actor = 'target/a' and entry = '$state'`);
  expect((await hubbub.get('/v1/leaderboard')).body).toEqual({ items: [{ id: 'z', likeCount: 1 }], nextCursor: null });
  await writeAll(hubbub, [[backend, '/v1/targets/a', { state: 'open' }]]);
  await hubbub.advance(1000);
  expect(idsOf((await hubbub.get('/v1/leaderboard?period=day')).body.items)).toEqual(['a', 'z']);
});

test('follows in common are found beyond the rows that one page compares', async () => {
  const hubbub = await start();
  await hubbub.sql(`insert into follows select 'ann', 'u' || n, 0 from generate_series(10001, 22000) n`);
  const shared = ['u10001', 'u15000', 'u15001', 'u22000'];
  await hubbub.sql(`insert into follows select 'bob', unnest($1::text[]), 0`, [[...shared, 'other']]);
  expect(idsOf(await walk(hubbub, '/v1/users/bob/following/common', 'ann'))).toEqual(shared);
});

describe('random histories', () => {
  const users = ['ann', 'bob', 'cat', 'dan'];
  const targets = ['one', 'two'];
  const user = fc.constantFrom(...users);
  const method = fc.constantFrom('PUT', 'PUT', 'DELETE');
  const step = fc.oneof(
    { weight: 3, arbitrary: fc.record({ act: fc.constant('like'), user, method, to: fc.constantFrom(...targets) }) },
    { weight: 3, arbitrary: fc.record({ act: fc.constantFrom('follow', 'follow', 'block'), user, method, to: user }) },
    { weight: 1, arbitrary: fc.record({ hours: fc.constantFrom(1, 12, 23, 25) }) },
  );

  /** Everything that holds now, oldest first. */
  function modelStep(facts, { act, user, method, to }, now) {
    const is = (wanted, from, other) => (fact) => fact.act === wanted && fact.user === from && fact.to === other;
    const without = (...tests) => facts.filter((fact) => !tests.some((matches) => matches(fact)));
    if (method === 'DELETE') return without(is(act, user, to));
    if (user === to || (act === 'follow' && facts.some(is('block', to, user)))) return facts;
    const kept = act === 'block' ? without(is('follow', user, to), is('follow', to, user)) : facts;
    return kept.some(is(act, user, to)) ? kept : [...kept, { act, user, to, at: now }];
  }

  async function compare(hubbub, facts, run) {
    const own = (id) => run + id;
    const leaders = async (path) => (await walk(hubbub, path)).filter(({ id }) => id.startsWith(run));
    const where = (act, field, value) => facts.filter((fact) => fact.act === act && fact[field] === value);
    const ids = async (path, as?) => idsOf(await walk(hubbub, path, as));
    const board = (isCounted) =>
      targets
        .map(own)
        .map((id) => ({ id, likeCount: where('like', 'to', id).filter(isCounted).length }))
        .filter(({ likeCount }) => likeCount > 0)
        .sort((one, other) => other.likeCount - one.likeCount);
    expect(await leaders('/v1/leaderboard')).toEqual(board(() => true));
    expect(await leaders('/v1/leaderboard?period=day')).toEqual(board(({ at }) => hubbub.now - at < 24.5 * HOUR_MS));
    for (const target of targets.map(own))
      expect(await ids(`/v1/targets/${target}/likers`)).toEqual(where('like', 'to', target).map((like) => like.user));
    for (const id of users.map(own)) {
      const followers = where('follow', 'to', id).map((fact) => fact.user);
      const [following, blocked] = ['follow', 'block'].map((act) => where(act, 'user', id).map(({ to }) => to));
      expect(await ids(`/v1/users/${id}/followers`)).toEqual(followers.toReversed());
      expect(await ids(`/v1/users/${id}/following`)).toEqual(following.toReversed());
      expect(await ids('/v1/me/blocks', id)).toEqual(blocked.toReversed());
      const counts = { followerCount: followers.length, followingCount: following.length };
      expect((await hubbub.get(`/v1/users/${id}`)).body).toMatchObject(counts);
    }
  }

  test('of likes, follows, blocks and time match a simple model', async () => {
    const hubbub = await start();
    let runCount = 0;
    const matchesModel = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 30 }), async (steps) => {
      const run = `${runCount++}-`;
      let facts = [];
      for (const { hours, act, method, user, to } of steps) {
        if (!hours) {
          const write = { act, method, user: run + user, to: run + to };
          const path = `/v1/${act === 'like' ? 'targets' : 'users'}/${write.to}/${act}`;
          await hubbub.request(method, path, { as: write.user, settle: false });
          facts = modelStep(facts, write, hubbub.now);
        }
        await hubbub.advance(hours ? hours * HOUR_MS : 1000);
        if (hours) await compare(hubbub, facts, run);
      }
      await compare(hubbub, facts, run);
    });
    await fc.assert(matchesModel, { seed: 4, numRuns: 5, endOnFailure: true });
    expect(await hubbub.deadLetters()).toEqual([]);
  }, 240_000);
});

test('a bad limit is named at start-up', async () => {
  const starting = startHubbub({ limits: { comments: { perDay: 0 } } });
  await expect(starting).rejects.toThrow('config.limits.comments.perDay must be >= 1');
});

test("a user's views are in their export, and after their erasure still count, as nobody's", async () => {
  const hubbub = await start();
  const path = '/v1/targets/clinic/views';
  for (const as of ['ann', 'bob']) await hubbub.post(path, {}, { as });
  const { body: counted } = await hubbub.get(path);
  const viewsOf = async (user) =>
    (await hubbub.get(`/v1/admin/users/${user}/data`, { as: backend })).body.items.filter(
      ({ actor }) => actor === 'viewers',
    );
  const viewed = [{ actor: 'viewers', actorKey: 'clinic', value: { hasViewed: true } }];
  expect(await viewsOf('ann')).toEqual(viewed);
  await hubbub.post('/v1/admin/users/ann/erase', {}, { as: backend });
  await eventually(async () =>
    expect(await hubbub.sql('select from hubbub.erasures where finished_at is null')).toEqual([]),
  );
  expect([await viewsOf('ann'), await viewsOf('bob')]).toEqual([[], viewed]);
  expect((await hubbub.get(path)).body).toEqual(counted);
});
