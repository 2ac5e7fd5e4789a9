import { createSigner } from 'fast-jwt';
import { describe, expect, test } from 'vitest';
import { forEach } from '../../loadtest/lab/client.ts';
import { eventually, tokenFor, unique } from '../support/hubbub.ts';
import { SECRET } from '../support/node.ts';
import { idsOf, names, service, useSocial } from '../support/social.ts';

const timeZone = 'Pacific/Kiritimati';
const { hubbub, write, read, walk, expectIds, expectBody, expectStatus, comment, setTarget } = useSocial({
  config: { limits: false, timeZone },
});
const like = (user, target, method = 'PUT') => write(user, method, `/v1/targets/${target}/like`);
const follow = (user, other, method = 'PUT') => write(user, method, `/v1/users/${other}/follow`);
const granted = (user, target) => ({ token: tokenFor(user, { targets: [target] }) });

describe('likes on a target', () => {
  test('count each user once, and list the first and the latest', async () => {
    const target = encodeURIComponent(`${unique()}/茶`);
    const users = names(7);
    for (const user of [...users, users[0]]) await like(user, target);
    await like(users[1], target, 'DELETE');
    await like(users[2], target, 'DELETE');
    await like(users[2], target);
    await like('stranger', target, 'DELETE');

    const order = [users[0], ...users.slice(3), users[2]];
    await expectBody(`/v1/targets/${target}`, { likeCount: 6 });
    await expectIds(`/v1/targets/${target}/likers`, order);
    await expectIds(`/v1/targets/${target}/likers?order=latest`, order.toReversed());
    await expectBody(`/v1/targets/${target}/likers?limit=1`, { items: [{ id: users[0], name: users[0] }] });
  });

  test('are pushed with the new count', async () => {
    const target = unique();
    const socket = await hubbub.second.socket();
    await socket.subscribe(`target:${target}`);
    await Promise.all(names(30).map((user) => like(user, target)));
    await eventually(() => expect(socket.events.at(-1)).toEqual({ kind: 'target.likes', likeCount: 30 }));
    await socket.close();
  });

  test("follow the target's state, as do its likers and views", async () => {
    const target = unique();
    await setTarget(target, { state: 'restricted' });
    const calls = [
      ['PUT', 'like'],
      ['PUT', 'favourite'],
      ['POST', 'views'],
      ['GET', 'views'],
      ['GET', 'likers'],
    ];
    for (const [method, path] of calls) await expectStatus(403, method, `/v1/targets/${target}/${path}`, 'outsider');
    const member = granted('member', target);
    await like(member, target);
    await expectIds(`/v1/targets/${target}/likers`, ['member'], member);
    const { headers } = await hubbub.second.get(`/v1/targets/${target}/likers`, member);
    expect(headers.get('cache-control')).toContain('private');

    await setTarget(target, { state: 'deleted' });
    for (const [method, path] of calls) await expectStatus(404, method, `/v1/targets/${target}/${path}`, member);
  });

  test("refuse another list's cursor", async () => {
    const target = unique();
    for (const user of names(2)) await like(user, target);
    const path = `/v1/targets/${target}/likers?limit=1`;
    await expectBody(path, { nextCursor: expect.any(String) });
    const { body } = await hubbub.second.get(`${path}&order=latest&cursor=${(await read(path)).nextCursor}`);
    expect(body.code).toBe('invalid_cursor');
  });
});

test.each(['all', 'day'])('the leaderboard for %s ranks the public targets', async (period) => {
  const prefix = unique();
  const counts = { a: 2, b: 4, c: 2, d: 3, e: 5, f: 1 };
  for (const [name, count] of Object.entries(counts))
    await Promise.all(names(count).map((user) => like(user, prefix + name)));
  const expectBoard = (order: string) =>
    eventually(async () => {
      const board = (await walk(`/v1/leaderboard?period=${period}`, undefined, 2)).filter(({ id }) =>
        id.startsWith(prefix),
      );
      expect(board).toEqual([...order].map((name) => ({ id: prefix + name, likeCount: counts[name] })));
    });
  await expectBoard('ebdacf');
  await setTarget(`${prefix}e`, { state: 'deleted' });
  await setTarget(`${prefix}b`, { state: 'restricted' });
  await setTarget(`${prefix}d`, { state: 'closed' });
  await expectBoard('dacf');
  await setTarget(`${prefix}b`, { state: 'open' });
  await expectBoard('bdacf');
});

test('favourites are private, and leave out what their owner may no longer read', async () => {
  const [user, other] = names(2);
  const targets = names(5, 'video');
  for (const target of [...targets, targets[0]]) await write(user, 'PUT', `/v1/targets/${target}/favourite`);
  await write(user, 'DELETE', `/v1/targets/${targets[1]}/favourite`);
  await setTarget(targets[2], { state: 'restricted' });

  await expectIds('/v1/me/favourites', [targets[4], targets[3], targets[0]], user);
  await expectIds('/v1/me/favourites', [targets[4], targets[3], targets[2], targets[0]], granted(user, targets[2]));
  expect(await read(`/v1/targets/${targets[0]}/favourite`, user)).toEqual({ favourite: true });
  expect(await read(`/v1/targets/${targets[0]}/favourite`, other)).toEqual({ favourite: false });
  expect(await walk('/v1/me/favourites', other)).toEqual([]);
  await expectStatus(401, 'GET', '/v1/me/favourites');
  await expectBody(`/v1/targets/${targets[0]}`, { likeCount: 0 });
});

describe('follows', () => {
  test('show in both lists and both counts', async () => {
    const [star, ...fans] = names(6);
    for (const fan of [...fans, fans[0]]) await follow(fan, star);
    await follow(fans[0], fans[1]);
    await follow(fans[2], star, 'DELETE');
    await follow(fans[2], star, 'DELETE');

    await expectIds(`/v1/users/${star}/followers`, [fans[4], fans[3], fans[1], fans[0]]);
    await expectIds(`/v1/users/${fans[0]}/following`, [fans[1], star]);
    await expectBody(`/v1/users/${star}`, { id: star, followerCount: 4, followingCount: 0 });
    await expectBody(`/v1/users/${fans[0]}`, { name: fans[0], followerCount: 0, followingCount: 2 });
    await expectBody(`/v1/users/${fans[2]}`, { followingCount: 0 });
    const relationship = await read(`/v1/users/${star}/relationship`, fans[0]);
    expect(relationship).toEqual({ following: true, followedBy: false, blocking: false });
  });

  test('that arrive in the same moment are each listed once', async () => {
    const [star, ...fans] = names(61);
    await Promise.all(fans.map((fan) => follow(fan, star)));
    await eventually(async () =>
      expect(idsOf(await walk(`/v1/users/${star}/followers`, undefined, 7)).sort()).toEqual(fans.toSorted()),
    );
  });

  test('of oneself are refused', () => expectStatus(400, 'PUT', '/v1/users/narcissus/follow', 'narcissus'));

  test('in common are listed', async () => {
    const [me, you, ...others] = names(9);
    await Promise.all(others.slice(0, 6).map((other) => follow(me, other)));
    await Promise.all(others.slice(2).map((other) => follow(you, other)));
    await expectIds(`/v1/users/${you}/following/common`, others.slice(2, 6).sort(), me);
  });

  test('suggest people by mutual follows, but nobody followed or blocked', async () => {
    const [me, one, two, three, blocked, blocker, ...friends] = names(9);
    const theirs = [
      [me, one, two, three, blocked, blocker, friends[1]],
      [two, three],
      [three, blocked, blocker],
    ];
    for (const [index, friend] of friends.entries())
      await Promise.all([follow(me, friend), ...theirs[index].map((other) => follow(friend, other))]);
    await write(me, 'PUT', `/v1/users/${blocked}/block`);
    await write(blocker, 'PUT', `/v1/users/${me}/block`);
    await eventually(async () =>
      expect(await walk('/v1/me/suggestions', me, 2)).toMatchObject([
        { id: three, mutualCount: 3 },
        { id: two, mutualCount: 2 },
        { id: one, mutualCount: 1 },
      ]),
    );
  });
});

describe('a block', () => {
  test('ends follows both ways, and refuses new ones until it is lifted', async () => {
    const [me, pest] = names(2);
    await Promise.all([follow(me, pest), follow(pest, me)]);
    await write(me, 'PUT', `/v1/users/${pest}/block`);
    for (const user of [me, pest]) await expectBody(`/v1/users/${user}`, { followerCount: 0, followingCount: 0 });
    await expectIds('/v1/me/blocks', [pest], me);
    const refused = await hubbub.first.settle('PUT', `/v1/users/${me}/follow`, { as: pest });
    expect(refused).toMatchObject({ status: 'rejected', error: { code: 'blocked' } });

    await write(me, 'DELETE', `/v1/users/${pest}/block`);
    await follow(pest, me);
    await expectIds(`/v1/users/${me}/followers`, [pest]);
    await expectIds('/v1/me/blocks', [], me);
  });

  test('refuses replies', async () => {
    const [me, pest, target] = names(3);
    const parentId = await comment(me, target, 'Hello');
    await write(me, 'PUT', `/v1/users/${pest}/block`);
    const { body } = await hubbub.second.request('POST', `/v1/targets/${target}/comments`, {
      as: pest,
      body: { text: 'Boo', parentId },
      headers: { prefer: 'wait=30' },
    });
    expect(body.code ?? body.error?.code).toBe('blocked');
  });
});

test('viewers are counted once each: exactly while few, then within 2%', async () => {
  const path = `/v1/targets/${unique()}/views`;
  const viewers = Array.from({ length: 500 }, (_, index) => `viewer-${index}`);
  const view = (users) => forEach(users, 50, (user) => write(user, 'POST', path));
  expect(await read(path)).toEqual({ viewerCount: 0 });
  await view([...viewers.slice(0, 40), ...viewers.slice(0, 10)]);
  expect(await read(path)).toEqual({ viewerCount: 40 });
  await view(viewers);
  const { viewerCount } = await read(path);
  expect(Math.abs(viewerCount - 500)).toBeLessThanOrEqual(10);
  await view(viewers.slice(180, 220));
  expect(await read(path)).toEqual({ viewerCount });
});

test("a check-in counts once, on the configured time zone's date", async () => {
  const user = unique();
  const dateNow = () => new Date().toLocaleDateString('sv', { timeZone });
  const before = dateNow();
  const { result } = await write(user, 'POST', '/v1/me/check-ins');
  const { result: again } = await write(user, 'POST', '/v1/me/check-ins');
  expect([before, dateNow()]).toContain(result.date);
  expect(result).toMatchObject({ isNew: true, streak: 1 });
  expect(again.isNew).toBe(again.date !== result.date);
  const calendar = await read(`/v1/me/check-ins?month=${result.date.slice(0, 7)}`, user);
  expect(calendar).toMatchObject({ streak: again.streak, total: again.streak });
  expect(calendar.days[0]).toBe(Number(result.date.slice(8)));
});

describe('a profile', () => {
  const inAnHour = Math.floor(Date.now() / 1000) + 3600;
  const tokenOf = (sub, name, claims = {}) => ({
    token: createSigner({ key: SECRET, noTimestamp: !claims.iat })({ sub, name, exp: inAnHour, ...claims }),
  });

  /** The badge is set through the same actor after the token was used, so it tells that the token has been seen. */
  async function expectNameAfter(user, token, name) {
    await like(token, unique());
    const badges = [unique()];
    await write(service, 'PUT', `/v1/users/${user}`, { badges });
    await expectBody(`/v1/users/${user}`, { name, badges });
  }

  test('shows a rename everywhere', async () => {
    const [user, star, target] = names(3);
    await like(user, target);
    await follow(user, star);
    const id = await comment(user, target, 'Hello');
    await expectBody(`/v1/targets/${target}/comments`, { items: [{ author: { name: user } }] });
    const profile = { name: '新しい <b>', picture: 'https://example.com/new.png', badges: ['verified'] };
    await write(service, 'PUT', `/v1/users/${user}`, profile);

    await expectBody(`/v1/users/${user}`, profile);
    await expectBody(`/v1/targets/${target}/likers`, { items: [profile] });
    await expectBody(`/v1/users/${star}/followers`, { items: [profile] });
    await expectBody('/v1/me/notifications', { items: [{ actors: [profile] }] }, star);
    await expectBody(`/v1/targets/${target}/comments`, { items: [{ author: profile }] });
    await expectBody(`/v1/comments/${id}`, { author: profile });
  });

  test.each([
    ['was issued earlier', { iat: 1000, exp: inAnHour + 60 }, { iat: 2000 }],
    ['expires earlier', { exp: inAnHour - 60 }, {}],
    ['is of the same second', {}, {}],
  ])('follows a new token, and not then one that %s', async (_, older, newer) => {
    const user = unique();
    await expectNameAfter(user, tokenOf(user, 'Old', older), 'Old');
    await expectNameAfter(user, tokenOf(user, 'New', newer), 'New');
    await expectNameAfter(user, tokenOf(user, 'Old', older), 'New');
  });

  test("keeps the backend's name until a token is issued after it", async () => {
    const user = unique();
    const iat = Math.floor(Date.now() / 1000);
    await write(service, 'PUT', `/v1/users/${user}`, { name: 'Set' });
    await expectNameAfter(user, tokenOf(user, 'Undated'), 'Set');
    await expectNameAfter(user, tokenOf(user, 'Earlier', { iat: iat - 1 }), 'Set');
    await expectNameAfter(user, tokenOf(user, 'Later', { iat: iat + 600 }), 'Later');
  });

  test('is set by a service only, and is empty for an unknown user', async () => {
    await expectStatus(403, 'PUT', '/v1/users/ann', 'ann');
    const counts = { followerCount: 0, followingCount: 0 };
    expect(await read('/v1/users/nobody')).toEqual({ id: 'nobody', name: null, picture: null, badges: [], ...counts });
    expect((await hubbub.second.get('/v1/users/a%00b')).body).toMatchObject({ status: 400, field: 'path.id' });
  });
});
