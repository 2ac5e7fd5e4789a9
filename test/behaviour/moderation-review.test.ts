import { describe, expect, test } from 'vitest';
import { commentsApi, idsOf, moderator, targetPath } from '../support/comments-api.ts';
import { eventually, tokenFor, unique, useHubbub } from '../support/hubbub.ts';

const hubbub = useHubbub({
  config: { limits: false, moderation: { block: ['rat', '42', '和服'], review: ['casino'], allow: ['和服务'] } },
});
const api = commentsApi(hubbub);
const staff = { token: moderator };
const send = (text: string, options: object = { as: 'ann' }, target = 'words') =>
  hubbub.second.request('POST', `${targetPath(target)}/comments`, { body: { text }, ...options });
const decide = (id: string, action: string, body?: object) =>
  api.apply('POST', `/v1/moderation/comments/${id}/${action}`, { ...staff, body });
const edit = (id: string, text: string) => api.apply('PATCH', `/v1/comments/${id}`, { as: 'ann', body: { text } });
const found = async (path: string) => (await api.read(`/v1/moderation/${path}`, staff)).items;
const noticesOf = async (as: string, claims?: object) =>
  (await api.read('/v1/me/notifications', { token: tokenFor(as, claims) })).items;

describe('word lists', () => {
  test.each([
    ['celebration', 202],
    ['room 1420', 202],
    ['a RAT!', 422],
    ['你是rat吗', 422],
    ['ｒａｔ', 422],
    ['r\u200bat', 422],
    ['产品和服务都好', 202],
    ['产品和服务都好，还送和服', 422],
  ])('%s gets %i', async (text, status) => expect((await send(text)).status).toBe(status));

  test("moderators add and remove words on every node, the config's too", async () => {
    const change = (body: object) => api.apply('PATCH', '/v1/moderation/words', { ...staff, body });
    await change({ add: { block: ['free money'], allow: ['rat race'] }, remove: { block: ['４２'] } });
    await eventually(async () => expect((await send('FREE  money')).body.code).toBe('blocked_word'));
    for (const text of ['42', 'the rat race', 'free of money']) expect((await send(text)).status).toBe(202);
    expect((await api.read('/v1/moderation/words', staff)).block).toEqual(['rat', '和服', 'free money']);
  });
});

test('a reply that is held, approved, hidden and approved is never public while held, and gives one notice', async () => {
  const [target, author] = [unique(), unique()];
  const root = await api.post(target, 'root', { as: author });
  await api.counted(target, 1);
  const socket = await hubbub.second.socket();
  await socket.subscribe(`target:${target}`);
  const id = await api.post(target, 'my casino', { parentId: root });
  // Whatever the held reply had caused would arrive ahead of this one's.
  const later = await api.post(target, 'fine', { parentId: root });
  await eventually(async () => expect(await noticesOf(author)).toMatchObject([{ commentId: later }]));
  await eventually(() => expect(idsOf(socket.events)).toContain(later));
  expect(idsOf(socket.events)).not.toContain(id);
  expect(await api.statusOf(`/v1/comments/${id}`, { as: author })).toBe(404);
  expect(await api.read(`/v1/comments/${id}`, { as: 'ann' })).toMatchObject({ status: 'held', text: 'my casino' });
  await eventually(async () => {
    expect(await found(`queue?target=${target}`)).toMatchObject([{ id, holds: ['words'] }]);
    expect(idsOf((await api.read(`/v1/me/comments?target=${target}`, { as: 'ann' })).items)).toEqual([later, id]);
  });

  for (const [action, count] of [
    ['approve', 3],
    ['reject', 2],
    ['approve', 3],
  ]) {
    await decide(id, action);
    await api.counted(target, count);
  }
  const last = await api.post(target, 'last', { parentId: root });
  await eventually(async () =>
    expect((await noticesOf(author)).map(({ commentId }) => commentId)).toEqual([last, id, later]),
  );
  await eventually(async () => {
    const records = await found(`audit?commentId=${id}`);
    expect(records.map(({ by, action }) => `${by} ${action}`)).toEqual(['mod approve', 'mod reject', 'mod approve']);
  });
  await socket.close();
});

test('an edit can hold an approved comment again, and never shows a hidden one', async () => {
  const target = unique();
  const [approved, hidden] = [await api.post(target, 'casino'), await api.post(target, 'rude')];
  await Promise.all([decide(approved, 'approve'), decide(hidden, 'reject')]);
  await api.counted(target, 1);
  expect((await edit(approved, 'casino night')).result.status).toBe('held');
  expect((await edit(hidden, 'polite')).result.status).toBe('hidden');
  for (const id of [approved, hidden]) expect(await api.statusOf(`/v1/comments/${id}`)).toBe(404);
  await api.counted(target, 0);

  const late = { ...staff, body: { editCount: 0 } };
  const outcome = await hubbub.first.settle('POST', `/v1/moderation/comments/${approved}/approve`, late);
  expect(outcome.error.code).toBe('conflict');
});

test("deleting a comment twice and then removing all of its author's leaves a count of 0", async () => {
  const [target, as] = [unique(), unique()];
  const ids = [await api.post(target, 'one', { as }), await api.post(target, 'two', { as })];
  await api.remove(ids[0], as);
  await api.remove(ids[0], as);
  await eventually(async () =>
    expect(await found(`comments?authorId=${as}&status=visible`)).toMatchObject([{ id: ids[1] }]),
  );
  const { id } = await api.apply('POST', '/v1/moderation/removals', { ...staff, body: { authorId: as } });
  await api.counted(target, 0);
  expect(await api.read(`/v1/moderation/removals/${id}`, staff)).toEqual({ status: 'done', matchCount: 1 });
});

test('search finds words, Chinese phrases, authors and times, and statistics count by day and target', async () => {
  const target = unique();
  const old = await api.postAt(target, Date.UTC(2020, 1, 2), 'bob');
  const [tea, shuffled] = [await api.post(target, "Ann's 乌龙茶 is GOOD"), await api.post(target, '龙乌茶 goodness')];
  await decide(shuffled, 'reject');
  const search = async (query: string) => idsOf(await found(`comments?target=${target}&${query}`));
  await eventually(async () => expect(await search('status=hidden')).toEqual([shuffled]));
  for (const q of ['乌龙', 'good', "ann's 茶"]) expect(await search(`q=${encodeURIComponent(q)}`)).toEqual([tea]);
  expect(await search(`q=${encodeURIComponent("\\ ' & !")}`)).toEqual([]);
  expect(await search('authorId=bob')).toEqual([old]);
  expect(await search('from=2020-02-02T00:00:00Z&to=2020-02-03T00:00:00Z')).toEqual([old]);
  expect(
    idsOf(await api.walk(`/v1/moderation/comments?q=${encodeURIComponent('茶')}&limit=1`, undefined, staff)),
  ).toEqual([shuffled, tea]);

  const days = await api.walk(`/v1/moderation/stats/days?target=${target}&limit=1`, undefined, staff);
  expect(days.at(-1)).toEqual({ day: '2020-02-02', total: 1, visible: 1, held: 0, hidden: 0, deleted: 0 });
  expect(await api.walk('/v1/moderation/stats/targets?limit=2', undefined, staff)).toContainEqual({
    target,
    total: 3,
    visible: 2,
    held: 0,
    hidden: 1,
    deleted: 0,
  });
});

test('reports put a comment in the queue, once for each reader, until a moderator decides', async () => {
  const target = unique();
  const id = await api.post(target);
  for (const as of ['bob', 'bob', 'cat'])
    await api.apply('POST', `/v1/comments/${id}/reports`, { as, body: { reason: 'spam' } });
  await eventually(async () => {
    expect(await found(`queue?target=${target}`)).toMatchObject([{ id, status: 'visible', reportCount: 2 }]);
    expect(await found(`comments/${id}/reports`)).toMatchObject([{ userId: 'bob', reason: 'spam' }, { userId: 'cat' }]);
  });
  await decide(id, 'approve');
  await eventually(async () => expect(await found(`queue?target=${target}`)).toEqual([]));
});

test('a ban stops comments, likes and follows on every node, and not taking them back', async () => {
  const as = unique();
  const id = await api.post(unique(), 'mine', { as });
  await api.apply('PUT', `/v1/moderation/bans/${as}`, { ...staff, body: { reason: 'spam' } });
  await eventually(async () => expect((await send('again', { as })).body.code).toBe('banned'));
  for (const path of [`/v1/comments/${id}/like`, '/v1/targets/any/like', '/v1/users/ann/follow']) {
    expect((await hubbub.second.request('PUT', path, { as })).body.code).toBe('banned');
    expect((await hubbub.second.request('DELETE', path, { as })).status).toBe(202);
  }
  expect(await found('bans')).toMatchObject([{ userId: as, until: null, by: 'mod', reason: 'spam' }]);
  await api.apply('DELETE', `/v1/moderation/bans/${as}`, staff);
  await eventually(async () => expect((await send('again', { as })).status).toBe(202));
});

test('every moderation route refuses an ordinary user', async () => {
  const { paths } = await api.read('/openapi.json');
  const routes = Object.entries(paths).filter(([path]) => path.startsWith('/v1/moderation/'));
  expect(routes.length).toBeGreaterThan(10);
  for (const [path, methods] of routes) {
    for (const method of Object.keys(methods))
      expect((await hubbub.first.request(method.toUpperCase(), path.replace(/{\w+}/, 'x'), { as: 'ann' })).status).toBe(
        403,
      );
  }
});

describe('targets', () => {
  test('an owner is marked, and may remove and close under their own target alone', async () => {
    const [target, other] = [unique(), unique()];
    await api.setTarget(target, { ownerId: 'olga' });
    const own = await api.post(target, 'mine', { as: 'olga' });
    const [unwanted, elsewhere] = [await api.post(target), await api.post(other)];
    await eventually(async () =>
      expect((await api.list(target, 'sort=old')).items).toMatchObject([
        { id: own, isByOwner: true },
        { isByOwner: false },
      ]),
    );
    await eventually(() => api.remove(unwanted, 'olga'));
    expect((await api.read(`/v1/comments/${unwanted}`, staff)).status).toBe('hidden');
    const refused = await hubbub.first.settle('DELETE', `/v1/comments/${elsewhere}`, { as: 'olga' });
    expect(refused.error.code).toBe('forbidden');

    expect((await hubbub.first.request('PUT', `${targetPath(other)}/closed`, { as: 'olga' })).status).toBe(403);
    await api.apply('PUT', `${targetPath(target)}/closed`, { as: 'olga' });
    await eventually(async () => expect((await send('late', undefined, target)).body.code).toBe('target_closed'));
    await api.apply('DELETE', `${targetPath(target)}/closed`, { as: 'olga' });
    await eventually(async () => expect((await send('late', undefined, target)).status).toBe(202));
    await api.setTarget(target, { state: 'closed' });
    await api.apply('DELETE', `${targetPath(target)}/closed`, { as: 'olga' });
    await eventually(async () => expect((await send('late', undefined, target)).body.code).toBe('target_closed'));
  });

  test('a restricted target is for tokens that grant it, and a deleted one for nobody', async () => {
    const [target, named] = [unique(), unique('u')];
    const id = await api.post(target, `hello @${named}`);
    await eventually(async () => expect(await noticesOf(named)).toHaveLength(1));
    const socket = await hubbub.second.socket('bob');
    await socket.subscribe(`target:${target}`);
    const paths = ['', '/comments'].map((rest) => targetPath(target) + rest);
    paths.push(...['', '/replies', '/context'].map((rest) => `/v1/comments/${id}${rest}`));
    const statuses = (options?: object) => Promise.all(paths.map((path) => api.statusOf(path, options)));
    const granted = { token: tokenFor('bob', { targets: [target] }) };

    await api.setTarget(target, { state: 'restricted' });
    await socket.frame(({ type }) => type === 'unsubscribed');
    await eventually(async () => expect(await statuses()).toEqual([401, 401, 404, 404, 404]));
    expect(await statuses({ token: tokenFor('bob', { targets: ['other'] }) })).toEqual([403, 403, 404, 404, 404]);
    expect(await statuses(granted)).toEqual([200, 200, 200, 200, 200]);
    expect((await hubbub.second.get(paths[1], granted)).headers.get('cache-control')).toContain('private');
    expect((await api.read(`/v1/targets?id=${target}`)).items).toEqual([]);
    expect((await send('let me in', { as: 'bob' }, target)).status).toBe(403);
    expect((await send('let me in', granted, target)).status).toBe(202);
    expect((await hubbub.second.request('PUT', `/v1/comments/${id}/like`, { as: 'bob' })).status).toBe(404);
    expect(await noticesOf(named)).toEqual([]);
    expect(await noticesOf(named, { targets: [target] })).toHaveLength(1);

    await api.setTarget(target, { state: 'deleted' });
    await eventually(async () => expect(await statuses(granted)).toEqual([404, 404, 404, 404, 404]));
    expect((await socket.subscribe(`target:${target}`)).type).toBe('error');
    await socket.close();
  });
});
