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

test("a blocked user can neither comment under the blocker's target, nor edit there or in a reply to them", async () => {
  const [theirs, elsewhere, owner, as] = [unique(), unique(), unique(), unique()];
  await api.setTarget(theirs, { ownerId: owner });
  const under = await api.post(theirs, 'before', { as });
  const reply = await api.post(elsewhere, 'before', { as, parentId: await api.post(elsewhere, 'root', { as: owner }) });
  await api.apply('PUT', `/v1/users/${as}/block`, { as: owner });
  await eventually(async () => expect((await send('after', { as }, theirs)).body.code).toBe('blocked'));
  for (const target of [theirs, elsewhere]) await api.setTarget(target, { state: 'closed' });
  for (const id of [under, reply]) {
    const { body } = await hubbub.second.request('PATCH', `/v1/comments/${id}`, { as, body: { text: 'after' } });
    expect(body.code).toBe('blocked');
    await api.remove(id, as);
  }
});

test('an erased user who returns with the same token is like a new one', async () => {
  const [target, id] = [unique(), unique()];
  const returning = { token: tokenFor(id, { name: 'Rae' }) };
  const parentId = (await api.apply('POST', `${targetPath(target)}/comments`, { ...returning, body: { text: 'old' } }))
    .id;
  await api.post(target, 'answer', { as: 'bob', parentId });
  const expectName = (name) => eventually(async () => expect((await api.read(`/v1/users/${id}`)).name).toBe(name));
  await expectName('Rae');
  await api.erase(id);
  await expectName(null);

  await api.apply('PUT', '/v1/users/bob/block', returning);
  await expectName('Rae');
  const late = await hubbub.first.settle('POST', `${targetPath(target)}/comments`, {
    as: 'bob',
    body: { text: 'late', parentId },
  });
  expect(late.error.code).toBe('not_found');
});

test('an edit tells those whom it newly mentions, once it is visible', async () => {
  const [early, late, held] = [unique('u'), unique('u'), unique('u')];
  const id = await api.post(unique(), `@${early}`);
  await edit(id, `@${early} @${late}`);
  await edit(id, `casino @${late} @${held}`);
  await decide(id, 'approve');
  for (const as of [held, late, early])
    await eventually(async () => expect(await noticesOf(as)).toMatchObject([{ kind: 'mention', commentId: id }]));
});

test('a report counts again once the comment has been approved and then edited', async () => {
  const target = unique();
  const id = await api.post(target);
  const report = async () => (await api.apply('POST', `/v1/comments/${id}/reports`, { as: 'bob', body: {} })).result;
  await report();
  await decide(id, 'approve');
  const repeated = await report();
  await edit(id, 'worse');
  await report();
  await eventually(async () =>
    expect(await found(`queue?target=${target}`)).toMatchObject([{ text: 'worse', reportCount: 1 }]),
  );
  expect(repeated).toEqual({ isRepeat: true });
});

test('an author learns of a decision, and of a ban with its reason and end', async () => {
  const as = unique();
  const socket = await hubbub.second.socket(as);
  await socket.subscribe(`user:${as}`);
  const id = await api.post(unique(), 'casino', { as });
  await decide(id, 'reject');
  await eventually(() => expect(socket.events).toEqual([{ kind: 'comment.status', id, rootId: id, status: 'hidden' }]));

  expect(await api.read('/v1/me/ban', { as })).toEqual({ ban: null });
  const ban = { until: '2099-01-01T00:00:00.000Z', reason: 'Adverts' };
  await api.apply('PUT', `/v1/moderation/bans/${as}`, { ...staff, body: ban });
  expect(await api.read('/v1/me/ban', { as })).toEqual({ ban });
});

test('a target can have every comment and edit approved', async () => {
  const target = unique();
  await api.setTarget(target, { approveAll: true });
  const options = { as: 'ann', body: { text: 'hello' } };
  const { id } = await eventually(async () => {
    const outcome = await api.apply('POST', `${targetPath(target)}/comments`, options);
    expect(outcome.result.status).toBe('held');
    return outcome;
  });
  await decide(id, 'approve');
  expect((await edit(id, 'edited')).result.status).toBe('held');
  expect(
    (await api.apply('POST', `${targetPath(target)}/comments`, { ...staff, body: options.body })).result.status,
  ).toBe('visible');
});

test('moderators find people by name, and see what a reply answers and what a record is about', async () => {
  const [target, id, name] = [unique(), unique(), unique('Weiß ')];
  const guest = { id: `guest:${unique()}`, name: `${name} too`, isGuest: true };
  const write = async (person, body) =>
    (
      await api.apply('POST', `${targetPath(target)}/comments`, {
        token: tokenFor(person.id, { name: person.name }),
        body,
      })
    ).id;
  const user = { id, name, isGuest: false };
  const parentId = await write(user, { text: 'question' });
  const reply = await write(guest, { text: 'answer', parentId });
  await decide(parentId, 'reject');
  await api.apply('PUT', `/v1/moderation/bans/${id}`, staff);

  expect(await api.read(`/v1/moderation/comments/${reply}`, staff)).toMatchObject({
    isByGuest: true,
    parent: { id: parentId, author: { id }, text: 'question', status: 'hidden' },
  });
  await eventually(async () => {
    expect(await found(`people?q=${encodeURIComponent(name.toUpperCase())}`)).toMatchObject([
      { ...user, ban: { until: null } },
      { ...guest, ban: null },
    ]);
    expect(await found(`people?q=${id}`)).toMatchObject([user]);
    expect(await found('bans?limit=100')).toContainEqual(expect.objectContaining({ user }));
    expect(await found(`audit?commentId=${parentId}`)).toMatchObject([
      { user, comment: { text: 'question', status: 'hidden' } },
    ]);
  });
  expect(await found(`people?q=${unique()}`)).toEqual([]);
});

test('readers find visible comments, within a target or across the public ones', async () => {
  const [open, club, word] = [unique(), unique(), unique('w').replace('-', '')];
  const ids = [];
  for (const text of ['Straße', '今天天气很好', '天天向上，气势很好', 'casino'])
    ids.push(await api.post(open, `${word} ${text}`));
  const inside = await api.post(club, word);
  await api.setTarget(club, { state: 'restricted' });
  const search = async (q, rest = '', options?) =>
    idsOf(
      await api.walk(`/v1/comments/search?limit=2&q=${encodeURIComponent(`${word} ${q}`)}${rest}`, undefined, options),
    );

  await eventually(async () => expect(await search('')).toEqual([ids[2], ids[1], ids[0]]));
  for (const [q, ...expected] of [
    ['STRASSE', 0],
    ['天气', 1],
    ['今天天气', 1],
    ['气', 2, 1],
    ['好', 2, 1],
    ['天好'],
    ['casino'],
  ])
    expect(await search(q, `&target=${open}`), q).toEqual(expected.map((index) => ids[index]));
  const member = { token: tokenFor('member', { targets: [club] }) };
  await eventually(async () => expect(await search('', `&target=${club}`, member)).toEqual([inside]));
  await eventually(async () =>
    expect(await api.statusOf(`/v1/comments/search?q=${word}&target=${club}`, { as: 'bob' })).toBe(403),
  );
});
