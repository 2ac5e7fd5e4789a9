// What depends on time or on the config, on an engine whose clock the test moves.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { comments } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test, vi } from 'vitest';

const MINUTE_MS = 60_000;
const mod = { as: { id: 'mod', roles: ['moderator'] } };

async function start(config = {}, options = {}) {
  const hubbub = await startHubbub({ limits: false, ...config }, options);
  onTestFinished(() => hubbub.close());
  const send = (text: string, as = 'ann') => hubbub.post('/v1/targets/t/comments', { text }, { as });
  return {
    hubbub,
    send,
    post: async (text: string, as?: string) => (await send(text, as)).body.id,
    count: async () => (await hubbub.get('/v1/targets/t')).body.commentCount,
    loads: async () => Number(/view="comment-pages",tier="postgres"} (\d+)/.exec(await hubbub.metrics())?.[1] ?? 0),
    queue: async () => (await hubbub.get('/v1/moderation/queue', mod)).body.items,
  };
}

test('a comment can be edited by its author for 15 minutes, with no other feature running', async () => {
  const { hubbub, post } = await start({ features: [comments] });
  const id = await post('frist @bob');
  const edit = async (text: string, as = 'ann') =>
    (await hubbub.request('PATCH', `/v1/comments/${id}`, { as, body: { text } })).outcome;
  await hubbub.advance(14 * MINUTE_MS);
  expect((await edit('mine now', 'bob')).error.code).toBe('forbidden');
  await edit('first');
  const editedAt = new Date(hubbub.now).toISOString();
  await hubbub.advance(MINUTE_MS);
  expect((await edit('second')).error.code).toBe('edit_window_closed');
  expect((await hubbub.get('/v1/targets/t/comments')).body.items).toMatchObject([
    { text: 'first', editedAt, author: { name: 'ann' } },
  ]);
  expect(await hubbub.deadLetters()).toEqual([]);
});

test('a ban ends by itself', async () => {
  const { hubbub, send } = await start();
  const until = new Date(hubbub.now + MINUTE_MS).toISOString();
  await hubbub.request('PUT', '/v1/moderation/bans/ann', { ...mod, body: { until } });
  await hubbub.advance(MINUTE_MS - 1);
  expect((await send('a')).body.detail).toContain(until);
  await hubbub.advance(1);
  expect((await send('a')).status).toBe(202);
});

test("comments past a target's limit are released evenly over the following hours, also after a restart", async () => {
  const { hubbub, post, count, queue } = await start({ limits: { target: { perHour: 2 } } });
  for (const as of 'abcde') await post('me too', as);
  expect([await count(), await queue()]).toEqual([2, []]);
  await hubbub.restart();
  const counts = [];
  for (const minutes of [59, 1, 29, 1, 30]) {
    await hubbub.advance(minutes * MINUTE_MS);
    counts.push(await count());
  }
  expect(counts).toEqual([2, 3, 3, 4, 5]);
});

test('a stream of likes makes few notices, and the last has the full count', async () => {
  const { hubbub, post } = await start();
  const id = await post('popular');
  for (let second = 0; second < 30; second++) {
    await hubbub.request('PUT', `/v1/comments/${id}/like`, { as: `fan${second}` });
    await hubbub.advance(1000);
  }
  await hubbub.request('PUT', `/v1/comments/${id}/like`, { as: 'ann' });
  await hubbub.advance(MINUTE_MS);
  expect((await hubbub.get('/v1/me/notifications', { as: 'ann' })).body.items).toMatchObject([
    { kind: 'like', count: 30 },
  ]);
  expect((await hubbub.published('user:ann')).length).toBeLessThanOrEqual(4);
});

test('with approveAll, nothing shows before a moderator says so', async () => {
  const { hubbub, post, count, queue } = await start({ moderation: { approveAll: true } });
  const id = await post('harmless');
  expect([await count(), await queue()]).toMatchObject([0, [{ id, holds: ['approval'] }]]);
  await hubbub.post(`/v1/moderation/comments/${id}/approve`, {}, mod);
  expect([await count(), await queue()]).toEqual([1, []]);
});

test('the outside check shows, holds or hides, and a failure leaves the comment to a moderator', async () => {
  const signatures = [];
  const server = createServer((request, response) => {
    signatures.push(request.headers['webhook-signature']);
    void json(request).then(({ text }) => response.end(JSON.stringify({ verdict: text })));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const check = { url: `http://127.0.0.1:${server.address().port}`, secret: `whsec_${'a'.repeat(32)}`, retries: 0 };
  const { hubbub, post } = await start({ moderation: { check } }, { effects: 'real', logLevel: 'silent' });
  for (const verdict of ['allow', 'review', 'block', 'nonsense']) await post(verdict);
  expect((await hubbub.get('/v1/moderation/comments', mod)).body.items).toMatchObject([
    { text: 'nonsense', status: 'held', holds: ['unchecked'] },
    { text: 'block', status: 'hidden' },
    { text: 'review', status: 'held', holds: ['flagged'] },
    { text: 'allow', status: 'visible' },
  ]);
  expect(signatures).toEqual(Array(4).fill(expect.stringMatching(/^v1,/)));
});

test('a verdict on an earlier text does not release an edit', async () => {
  const { hubbub, post, count } = await start({ moderation: { check: { url: 'http://127.0.0.1/stubbed' } } });
  const { calls } = hubbub.stub('screening.ask');
  const id = await post('harmless');
  await hubbub.request('PATCH', `/v1/comments/${id}`, { as: 'ann', body: { text: 'harmful' } });
  for (const [index, expected] of [0, 1].entries()) {
    calls[index].resolve('allow');
    await hubbub.settle();
    expect(await count()).toBe(expected);
  }
});

test('a bulk removal goes through every page of its search, across a restart', { timeout: 180_000 }, async () => {
  const { hubbub, post, count } = await start({}, { effects: 'real' });
  await post('cheap talk');
  const spam = (_, index) =>
    hubbub.post('/v1/targets/t/comments', { text: 'cheap pills' }, { as: `bot${index}`, settle: false });
  await Promise.all(Array.from({ length: 520 }, spam));
  const { body } = await hubbub.post('/v1/moderation/removals', { q: 'pills cheap' }, mod);
  await hubbub.advance(1000);
  expect(await count()).toBe(21);
  await hubbub.restart();
  await hubbub.advance(1000);
  expect(await count()).toBe(1);
  expect((await hubbub.get(`/v1/moderation/removals/${body.id}`, mod)).body).toEqual({
    status: 'done',
    matchCount: 520,
  });
});

test('a crowd on a cold page causes one load, and an admin can warm a page before anyone reads it', async () => {
  const { hubbub, post, loads } = await start();
  await post('hello');
  await Promise.all(Array.from({ length: 10_000 }, () => hubbub.get('/v1/targets/t/comments')));
  expect(await loads()).toBe(1);
  await hubbub.post('/v1/admin/targets/next/warm', {}, { as: { id: 'root', roles: ['admin'] } });
  await vi.waitFor(async () => expect(await loads()).toBe(2), 20_000);
  await hubbub.get('/v1/targets/next/comments');
  expect(await loads()).toBe(2);
});

test('a page is loaded again only when time changes its order, or one of its authors changes', async () => {
  const { hubbub, post, loads } = await start();
  const rename = (id: string, name: string) =>
    hubbub.request('PUT', `/v1/users/${id}`, { as: { id: 'backend', roles: ['service'] }, body: { name } });
  async function readAfter(ms: number) {
    await hubbub.advance(ms);
    const { items } = (await hubbub.get('/v1/targets/t/comments')).body;
    return [items.map(({ text, author }) => `${text} ${author.name}`).join(), await loads()];
  }
  const older = await post('older');
  await hubbub.request('PUT', `/v1/comments/${older}/like`, { as: 'cat' });
  // The newer one leads by 1.002 of freshness against one like, which lasts for about 90 s.
  await hubbub.advance(62_450);
  await post('newer', 'bob');
  await rename('ann', 'Ann');
  await rename('bob', 'Bob');
  expect(await readAfter(1)).toEqual(['newer Bob,older Ann', 1]);
  await rename('cat', 'Cat');
  expect(await readAfter(30_000)).toEqual(['newer Bob,older Ann', 1]);
  await rename('ann', 'Anna');
  expect(await readAfter(600)).toEqual(['newer Bob,older Anna', 2]);
  expect(await readAfter(90_000)).toEqual(['older Anna,newer Bob', 3]);
});
