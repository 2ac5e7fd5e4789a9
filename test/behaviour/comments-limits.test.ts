import { expect, test } from 'vitest';
import { commentsApi, idsOf, targetPath } from '../support/comments-api.ts';
import { eventually, unique, useHubbub } from '../support/hubbub.ts';

const hubbub = useHubbub({
  config: {
    // A half-life of 0.36 s, so that a few seconds stand for days.
    comments: { maxCharacters: 10, hot: { halfLifeHours: 0.0001 } },
    limits: { comments: { perSecond: 1000, perMinute: 1000, perDay: 1000 }, target: { perHour: 40 } },
  },
});
const api = commentsApi(hubbub);
const send = (node, target: string, text: string, options: object) =>
  node.request('POST', `${targetPath(target)}/comments`, { body: { text }, ...options });

test('the limit on text counts characters, with CRLF as one', async () => {
  const options = { as: unique() };
  expect((await api.read('/v1/comment-settings')).maxCharacters).toBe(10);
  for (const text of ['abcd\r\nefghi', '一二三四五六七八九𠮷'])
    expect((await send(hubbub.first, 'lengths', text, options)).status).toBe(202);
  const { status, body } = await send(hubbub.first, 'lengths', 'abcdefghijk', options);
  expect([status, body.detail]).toEqual([400, 'body.text must be at most 10 characters.']);
});

test('a hot walk has no repeat or omission while likes and time change the order', async () => {
  const target = unique();
  const path = `${targetPath(target)}/comments?limit=10`;
  const ranked = (await api.postMany(target, 29)).toReversed();
  await Promise.all(ranked.map((id) => api.like(id, 'fan')));
  const fresh = await api.post(target, 'fresh');
  const first = await eventually(async () => {
    const page = await api.read(path);
    expect(idsOf(page.items)).toEqual([fresh, ...ranked.slice(0, 9)]);
    return page;
  });

  const [dropped, lifted] = [ranked[1], ranked[23]];
  await Promise.all([api.like(lifted, 'another'), api.unlike(dropped, 'fan')]);
  const others = ranked.filter((id) => id !== dropped && id !== lifted);
  await eventually(async () => expect(idsOf(await api.walk(path))).toEqual([lifted, ...others, fresh, dropped]));
  expect(idsOf(await api.walk(path, first.nextCursor))).toEqual(ranked.slice(9));
});

test('the same text a fourth time is flooding on any node, but a retry is no repeat', async () => {
  const as = unique();
  const keyed = { as, headers: { 'idempotency-key': 'one' } };
  const { body: accepted } = await send(hubbub.first, 'flood', 'Buy now', keyed);
  expect((await send(hubbub.second, 'flood', 'buy  NOW', { as })).status).toBe(202);
  expect((await send(hubbub.first, 'elsewhere', 'ｂｕｙ now', { as })).status).toBe(202);
  const refused = await send(hubbub.second, 'flood', 'Buy now', { as });
  expect([refused.status, refused.body.code]).toEqual([429, 'flooding']);
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(500);
  expect((await send(hubbub.second, 'flood', 'Buy now', keyed)).body).toEqual(accepted);
  expect((await send(hubbub.second, 'flood', 'Buy now', { as: unique() })).status).toBe(202);
  await api.counted('flood', 3);
});

test("past a target's hourly limit, counted across nodes, comments are held", async () => {
  const target = unique();
  const outcomes = await Promise.all(
    Array.from({ length: 45 }, (_, index) =>
      hubbub.nodes
        .at(index % hubbub.nodes.length)
        .settle('POST', `${targetPath(target)}/comments`, { as: unique(), body: { text: 'me too' } }),
    ),
  );
  expect(outcomes.filter(({ result }) => result.status === 'held')).toHaveLength(5);
  await api.counted(target, 40);
});
