import { expect, test, vi } from 'vitest';
import { commentsApi, idsOf, moderator, service, targetPath } from '../support/comments-api.ts';
import { eventually, tokenFor, unique, useHubbub } from '../support/hubbub.ts';

const hubbub = useHubbub({ config: { limits: false } });
const api = commentsApi(hubbub);
const HOUR_MS = 3_600_000;
const sorted = (target: string, sort: string, limit = 10) =>
  `${targetPath(target)}/comments?sort=${sort}&limit=${limit}`;

test('a root lists its three most liked replies, and each reply names whom it answers', async () => {
  const target = unique('notes/茶');
  const root = await api.post(target, 'root');
  const replies = [await api.post(target, 'first', { as: 'bob', parentId: root })];
  for (const as of ['cat', 'dan', 'eve']) replies.push(await api.post(target, as, { as, parentId: replies.at(-1) }));
  await Promise.all([api.like(replies[3], 'x'), api.like(replies[3], 'y'), api.like(replies[1], 'x')]);

  expect(await api.read(`/v1/comments/${replies[1]}`)).toMatchObject({
    target,
    rootId: root,
    parentId: replies[0],
    author: { id: 'cat', name: 'cat' },
    replyTo: { id: 'bob', name: 'bob' },
    status: 'visible',
    likeCount: 1,
    editedAt: null,
  });
  await eventually(async () => {
    const { items } = await api.list(target);
    expect(items).toMatchObject([{ id: root, rootId: root, parentId: null, replyTo: null, replyCount: 4 }]);
    expect(idsOf(items[0].replies)).toEqual([replies[3], replies[1], replies[0]]);
  });
  expect(idsOf(await api.walk(`/v1/comments/${root}/replies?limit=3`))).toEqual(replies);
  await api.counted(target, 5);
});

test('comments added during a walk cause no repeat and no omission', async () => {
  const target = unique();
  const ids = await api.postMany(target, 30);
  await api.counted(target, 30);
  const first = await api.read(sorted(target, 'new'));
  const added = await api.postMany(target, 5);
  await api.counted(target, 35);
  const rest = await api.walk(sorted(target, 'new'), first.nextCursor);
  expect(idsOf([...first.items, ...rest])).toEqual(ids.toReversed());
  expect(idsOf(await api.walk(sorted(target, 'old')))).toEqual([...ids, ...added]);
});

test('the hot order is exact for the first hundred, and goes on newest first to the last comment', async () => {
  const target = unique();
  const now = Date.now();
  // Ages of ten days and more, where a few likes outweigh freshness.
  const comments = await Promise.all(
    Array.from({ length: 130 }, async (_, index) => {
      const time = now - (index < 60 ? index + 1 : 180 + index) * HOUR_MS;
      const id = await api.postAt(target, time);
      const likes = index % 4;
      await Promise.all(Array.from({ length: likes }, (_, user) => api.like(id, `fan${user}`)));
      return { id, time, score: likes + 1000 * 0.5 ** ((now - time) / (12 * HOUR_MS)) };
    }),
  );
  const ranked = comments.toSorted((a, b) => b.score - a.score);
  const expected = [...ranked.slice(0, 100), ...ranked.slice(100).sort((a, b) => b.time - a.time)];
  await eventually(async () => expect(idsOf(await api.walk(sorted(target, 'hot', 30)))).toEqual(idsOf(expected)));
});

test('old comments without likes are newer first on every read, also within one millisecond', async () => {
  const target = unique();
  const ids = [];
  for (let index = 0; index < 25; index++) ids.push(await api.postAt(target, Date.UTC(2015, 0, 1) + (index >> 2)));
  await api.counted(target, 25);
  for (const limit of [3, 7, 100]) {
    for (const sort of ['hot', 'new'])
      await eventually(async () =>
        expect(idsOf(await api.walk(sorted(target, sort, limit)))).toEqual(ids.toReversed()),
      );
  }
});

test('a pinned comment comes first and only once in every order, until it is deleted', async () => {
  const target = unique();
  await api.setTarget(target, { ownerId: 'olga' });
  const [oldest, ...rest] = await api.postMany(target, 25);
  const pin = (as: string) => hubbub.first.request('PUT', `/v1/comments/${oldest}/pin`, { as });
  expect((await pin('ann')).status).toBe(403);
  await eventually(async () => expect((await pin('olga')).status).toBe(202));
  const orders = { hot: rest.toReversed(), new: rest.toReversed(), old: rest };
  const walked = async (head: string[]) => {
    for (const [sort, ids] of Object.entries(orders)) {
      const items = await api.walk(sorted(target, sort));
      expect(idsOf(items)).toEqual([...head, ...ids]);
      expect(idsOf(items.filter(({ isPinned }) => isPinned))).toEqual(head);
    }
  };
  await eventually(() => walked([oldest]));
  await api.remove(oldest);
  await eventually(() => walked([]));
});

test('a chain of 1,000 replies is listed in order and counted', { timeout: 400_000 }, async () => {
  const target = unique();
  const root = await api.post(target);
  const chain = [];
  while (chain.length < 1000) {
    const body = { text: 'and so on', parentId: chain.at(-1) ?? root };
    chain.push((await hubbub.first.request('POST', `${targetPath(target)}/comments`, { as: 'ann', body })).body.id);
  }
  await api.counted(target, 1001);
  expect((await api.read(`/v1/comments/${root}`)).replyCount).toBe(1000);
  const replies = await api.walk(`/v1/comments/${root}/replies?limit=100`);
  expect(idsOf(replies)).toEqual(chain);
  expect(replies.map(({ parentId }) => parentId)).toEqual([root, ...chain.slice(0, -1)]);

  const link = await api.read(`/v1/comments/${chain[700]}/context`);
  expect(link).toMatchObject({ comment: { id: chain[700] }, root: { id: root } });
  const from = await api.read(`/v1/comments/${root}/replies?limit=2&cursor=${link.repliesCursor}`);
  expect(idsOf(from.items)).toEqual(chain.slice(700, 702));
});

test('a deleted comment leaves every node, and comes back on none, while readers and likes keep its pages busy', async () => {
  const target = unique();
  const [doomed, liked] = await api.postMany(target, 2);
  await api.counted(target, 2);
  const isGone = new Map(hubbub.nodes.map((node) => [node, false]));
  let [isRunning, readCount, returnCount] = [true, 0, 0];
  async function keepReading(node, sort: string) {
    while (isRunning) {
      const wasGone = isGone.get(node);
      const isShown = idsOf((await node.get(sorted(target, sort))).body.items).includes(doomed);
      if (!isShown) isGone.set(node, true);
      if (isShown && wasGone) returnCount++;
      readCount++;
    }
  }
  async function keepLiking() {
    while (isRunning) await api.like(liked, unique());
  }
  const running = hubbub.nodes.flatMap((node) =>
    ['hot', 'new', 'old'].flatMap((sort) => Array.from({ length: 5 }, () => keepReading(node, sort))),
  );
  running.push(keepLiking());
  try {
    await eventually(() => expect(readCount).toBeGreaterThan(1000), 40_000);
    await api.remove(doomed);
    await eventually(() => expect([...isGone.values()]).not.toContain(false));
    const readsWhenGone = readCount;
    await eventually(() => expect(readCount).toBeGreaterThan(readsWhenGone + 500));
  } finally {
    isRunning = false;
    await Promise.all(running);
  }
  expect(returnCount).toBe(0);
});

test('a deleted root stays as a placeholder while it has replies', async () => {
  const target = unique();
  const root = await api.post(target, 'secret');
  const replies = [await api.post(target, 'a', { parentId: root }), await api.post(target, 'b', { parentId: root })];
  await api.remove(root);
  const placeholder = { id: root, status: 'deleted', text: null, author: null, replyCount: 2 };
  expect(await api.read(`/v1/comments/${root}`)).toMatchObject(placeholder);
  await eventually(async () => expect((await api.list(target)).items).toMatchObject([placeholder]));
  await api.counted(target, 2);

  for (const id of replies) await api.remove(id);
  for (const id of [root, ...replies]) expect(await api.statusOf(`/v1/comments/${id}`)).toBe(404);
  await eventually(async () => expect((await api.list(target)).items).toEqual([]));
  await api.counted(target, 0);
});

test('twenty likes at once by one user count once, and so do twenty unlikes', async () => {
  const target = unique();
  const [id, other] = await api.postMany(target, 2);
  const likeCount = async () => (await api.read(`/v1/comments/${id}`)).likeCount;
  await api.like(id, 'a');
  await Promise.all(Array.from({ length: 20 }, () => api.like(id, 'b')));
  expect(await likeCount()).toBe(2);
  await Promise.all(Array.from({ length: 20 }, () => api.unlike(id, 'b')));
  expect(await likeCount()).toBe(1);

  await api.apply('PUT', `${targetPath(target)}/like`, { as: 'a' });
  const liked = (as) => api.read(`${targetPath(target)}/liked?commentId=${id}&commentId=${other}&commentId=x`, { as });
  expect(await liked('a')).toEqual({ target: true, commentIds: [id] });
  expect(await liked('b')).toEqual({ target: false, commentIds: [] });
  await eventually(async () =>
    expect((await api.read(`/v1/targets?id=${target}&id=unknown`)).items).toMatchObject([
      { id: target, commentCount: 2, likeCount: 1 },
      { id: 'unknown', commentCount: 0, likeCount: 0 },
    ]),
  );
});

test('a reply and a like straight after the 202 both apply, through another node', async () => {
  const path = `${targetPath(unique())}/comments`;
  const { status, body } = await hubbub.first.request('POST', path, { as: 'ann', body: { text: 'quick' } });
  expect(status).toBe(202);
  await Promise.all([
    hubbub.second.settle('POST', path, { as: 'bob', body: { text: 'quicker', parentId: body.id } }),
    hubbub.second.settle('PUT', `/v1/comments/${body.id}/like`, { as: 'bob' }),
  ]);
  expect(await api.read(`/v1/comments/${body.id}`)).toMatchObject({ likeCount: 1, replyCount: 1 });
});

test('text comes back unchanged', async () => {
  const target = unique();
  const texts = ['好', '𠮷', '👨‍👩‍👧‍👦', 'שלום עולם', '<b>x</b>', '=1+1', "it's a \\ and\r\na \u0001 "];
  for (const text of texts) expect((await api.read(`/v1/comments/${await api.post(target, text)}`)).text).toBe(text);
  await eventually(async () =>
    expect((await api.list(target, 'sort=old')).items.map(({ text }) => text)).toEqual(texts),
  );
});

test.each([
  ['a NUL in the text', { body: { text: 'a\0' } }, 'body.text'],
  ['half a pair in the text', { body: { text: 'a\ud83d' } }, 'body.text'],
  ['a blank text', { body: { text: ' \n' } }, 'body.text'],
  ['a NUL in the target', { target: 'a%00' }, 'path.target'],
  ['a long target', { target: '茶'.repeat(171) }, 'path.target'],
  ['a NUL in the user id', { token: tokenFor('a\0') }, 'token.sub'],
  ['half a pair in the name', { token: tokenFor('a', { name: '\ud83d' }) }, 'token.name'],
  ['an id as a number', { body: '{"text":"a","parentId":9007199254740993}' }, 'body.parentId'],
  ['a time from a user', { body: { text: 'a', createdAt: '2020-01-01T00:00:00Z' } }, 'body.createdAt'],
  [
    'a time in the future',
    { token: service, body: { text: 'a', createdAt: '2999-01-01T00:00:00Z' } },
    'body.createdAt',
  ],
])('%s is refused, naming the field', async (_, { target = 'bad', ...options }, field) => {
  const request = { as: 'ann', body: { text: 'fine' }, ...options };
  const { status, body } = await hubbub.first.request('POST', `/v1/targets/${target}/comments`, request);
  expect([400, 401, 403]).toContain(status);
  expect(JSON.stringify(body)).toContain(field);
});

test("made-up ids, another list's cursors and a parent under another target are refused", async () => {
  const target = unique();
  const [id] = await api.postMany(target, 2);
  const madeUp = `${id[0] === 'A' ? 'B' : 'A'}${id.slice(1)}`;
  expect(await api.statusOf(`/v1/comments/${madeUp}`)).toBe(404);
  expect((await hubbub.first.request('PUT', `/v1/comments/${madeUp}/like`, { as: 'ann' })).status).toBe(404);
  await api.counted(target, 2);
  const { nextCursor } = await api.read(sorted(target, 'new', 1));
  for (const cursor of [nextCursor, 'nonsense'])
    expect((await hubbub.first.get(`${sorted(target, 'old')}&cursor=${cursor}`)).body.code).toBe('invalid_cursor');
  const stray = { as: 'ann', body: { text: 'a', parentId: id } };
  expect((await hubbub.first.settle('POST', '/v1/targets/other/comments', stray)).error.code).toBe('not_found');
});

test('a public page may be kept by a CDN for a second, and has an ETag', async () => {
  const target = unique();
  await api.post(target);
  await api.counted(target, 1);
  const { headers } = await hubbub.first.get(sorted(target, 'hot'));
  expect(headers.get('cache-control')).toMatch(/public.*s-maxage=1/);
  expect(await api.statusOf(sorted(target, 'hot'), { headers: { 'if-none-match': headers.get('etag') } })).toBe(304);
});

test("a socket that starts from a page's cursor gets every change since", async () => {
  const target = unique();
  const { cursor } = await api.list(target);
  const id = await api.post(target, 'live');
  await api.counted(target, 1);
  const socket = await hubbub.second.socket();
  expect(await socket.subscribe(`target:${target}`, cursor)).toMatchObject({ resumed: true });
  const last = (event: object) => eventually(() => expect(socket.events.at(-1)).toMatchObject({ id, ...event }));
  await last({ kind: 'comment.added', text: 'live', author: { id: 'ann' } });
  await api.like(id, 'bob');
  await last({ kind: 'comment.counts', likeCount: 1 });
  await api.apply('PATCH', `/v1/comments/${id}`, { as: 'ann', body: { text: 'edited' } });
  await last({ kind: 'comment.edited', text: 'edited' });
  await api.remove(id);
  await last({ kind: 'comment.removed', isPlaceholder: false });
  await socket.close();
});

test('a rename shows on comments already listed, and a cleared name stays cleared', async () => {
  const [target, as] = [unique(), unique()];
  const root = await api.post(target, 'a', { as });
  await api.post(target, 'b', { parentId: root });
  for (const name of ['Renamed', null]) {
    await api.apply('PUT', `/v1/users/${as}`, { token: service, body: { name, badges: ['vip'] } });
    const person = { id: as, name, badges: ['vip'] };
    await eventually(async () =>
      expect((await api.list(target)).items).toMatchObject([{ author: person, replies: [{ replyTo: person }] }]),
    );
  }
});

test("a removed comment's text is not replayed to a socket that resumes from before it", async () => {
  const target = unique();
  const live = await hubbub.second.socket();
  await live.subscribe(`target:${target}`);
  const [removed, kept] = await Promise.all([api.post(target, 'regretted'), api.post(target, 'kept "\\ 茶')]);
  await eventually(() => expect(live.events).toHaveLength(2));
  await hubbub.first.settle('DELETE', `/v1/comments/${removed}`, { as: 'ann' });
  await eventually(() => expect(live.events.at(-1).kind).toBe('comment.removed'));

  const late = await hubbub.second.socket();
  expect((await late.subscribe(`target:${target}`, '0')).resumed).toBe(true);
  await eventually(() =>
    expect(late.events).toMatchObject([
      { kind: 'comment.added', id: kept, text: 'kept "\\ 茶' },
      { kind: 'comment.removed', id: removed },
    ]),
  );
});

test('a socket that missed a root which is now a placeholder is told to reload', async () => {
  const target = unique();
  const root = await api.post(target, 'regretted');
  await api.post(target, 'a reply', { as: 'bob', parentId: root });
  await api.counted(target, 2);
  await hubbub.first.settle('DELETE', `/v1/comments/${root}`, { as: 'ann' });
  await api.counted(target, 1);
  const late = await hubbub.second.socket();
  await late.subscribe(`target:${target}`, '0');
  await late.frame(({ resumed }) => resumed === false);
  expect(late.events).toEqual([]);
});

test('history replays neither a text that was edited away, nor a name that was cleared', async () => {
  const [target, as] = [unique(), unique('named')];
  const id = await api.post(target, 'call 555-0100', { as });
  await api.counted(target, 1);
  await api.apply('PATCH', `/v1/comments/${id}`, { as, body: { text: 'call me' } });
  await api.apply('PUT', `/v1/users/${as}`, { token: service, body: { name: null } });
  await eventually(async () => expect((await api.list(target)).items[0].text).toBe('call me'));

  const late = await hubbub.second.socket();
  await late.subscribe(`target:${target}`, '0');
  await eventually(() => expect(late.events).toHaveLength(2));
  expect(late.events).toMatchObject([
    { kind: 'comment.added', id, text: 'call me', author: { id: as, name: null } },
    { kind: 'comment.edited', id, text: 'call me' },
  ]);
});

test.each(['root', 'reply'])('an answer names nobody while the %s that it answers is not visible', async (kind) => {
  const target = unique();
  const parentId = kind === 'root' ? undefined : await api.post(target);
  const parent = await api.post(target, 'parent', { as: 'shy', parentId });
  const answer = await api.post(target, 'answer', { as: 'bob', parentId: parent });
  const decide = (action) => api.apply('POST', `/v1/moderation/comments/${parent}/${action}`, { token: moderator });
  const expectNamed = (replyTo) =>
    eventually(async () => {
      const lists = [
        (await api.list(target)).items[0].replies,
        (await api.read(`/v1/comments/${parentId ?? parent}/replies`)).items,
        (await api.read('/v1/me/comments', { as: 'bob' })).items,
        [await api.read(`/v1/comments/${answer}`)],
      ];
      for (const items of lists) expect(items.find(({ id }) => id === answer)).toMatchObject({ replyTo });
    });
  await expectNamed({ id: 'shy' });
  await decide('reject');
  await expectNamed(null);
  await decide('approve');
  await expectNamed({ id: 'shy' });
  await api.remove(parent, 'shy');
  await expectNamed(null);
});

test('a cursor is refused by the same list of another target, root or user', async () => {
  const [one, other] = [unique(), unique()];
  const [root, otherRoot] = await api.postMany(one, 2);
  for (const as of [one, other]) {
    await api.post(one, 'reply', { as, parentId: root });
    await api.apply('PUT', `${targetPath(one)}/like`, { as });
    await api.apply('PUT', `/v1/users/${one}-star/follow`, { as });
  }
  for (const [path, from, to] of [
    ['/v1/targets/X/comments?sort=hot', one, other],
    ['/v1/targets/X/likers?', one, other],
    ['/v1/comments/X/replies?', root, otherRoot],
    ['/v1/users/X-star/followers?', one, other],
    ['/v1/moderation/comments?target=X', one, other],
  ]) {
    const get = (id, query) => hubbub.second.get(`${path.replace('X', id)}&limit=1${query}`, { token: moderator });
    const cursor = await vi.waitUntil(async () => (await get(from, '')).body.nextCursor, 20_000);
    expect(
      [(await get(from, `&cursor=${cursor}`)).status, (await get(to, `&cursor=${cursor}`)).body.code],
      path,
    ).toEqual([200, 'invalid_cursor']);
  }
});

test('an id that no actor could take as a key is refused at the door, and costs nobody a notice', async () => {
  const id = '%EF%BB%BFx';
  for (const [method, path, body] of [
    ['PUT', `/v1/users/${id}/block`],
    ['DELETE', `/v1/users/${id}/block`],
    ['PUT', `/v1/users/${id}`, { name: 'X' }],
    ['PUT', `/v1/targets/${id}/favourite`],
    ['POST', `/v1/targets/${id}/comments`, { text: 'hello' }],
    ['PUT', '/v1/targets/t', { ownerId: '\uFEFFx' }],
  ]) {
    expect((await hubbub.first.request(method, path, { token: service, body })).status, path).toBe(400);
  }
  const as = unique('mentioned');
  await api.post(unique(), `@{\uFEFFx} and @${as}`);
  await eventually(async () => expect((await api.read('/v1/me/notifications', { as })).items).toHaveLength(1));
});
