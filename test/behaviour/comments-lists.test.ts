import { expect, test } from 'vitest';
import { commentsApi, idsOf, targetPath } from '../support/comments-api.ts';
import { eventually, unique, useHubbub } from '../support/hubbub.ts';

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
