import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { commentsApi, moderator, targetPath } from '../support/comments-api.ts';
import { eventually, Hubbub, unique } from '../support/hubbub.ts';
import { startTcpProxy } from '../support/tcp-proxy.ts';

const hubbub = new Hubbub();
const api = commentsApi(hubbub);
let [postgres, redis] = [];
beforeAll(async () => {
  await hubbub.prepare({
    config: { limits: { comments: { perSecond: 100, perMinute: 100 } }, moderation: { block: ['rat'] } },
  });
  [postgres, redis] = await Promise.all([hubbub.env.DATABASE_URL, hubbub.env.REDIS_URL].map(startTcpProxy));
  await hubbub.addNode({ DATABASE_URL: postgres.url, REDIS_URL: redis.url });
});
afterAll(async () => {
  await hubbub.destroy();
  await Promise.all([postgres.close(), redis.close()]);
});
const send = (target: string, text: string, as = 'ann') =>
  hubbub.first.request('POST', `${targetPath(target)}/comments`, { as, body: { text } });

test('the projection keeps counters, and hot pages that are read, in Redis', async () => {
  const [target, client] = [unique(), new Redis(hubbub.env.REDIS_URL)];
  onTestFinished(() => client.disconnect());
  await api.list(target);
  await api.post(target, 'kept warm');
  await eventually(async () => {
    const keys = await client.keys(`*page:*${target}*`);
    const stored = (await Promise.all(keys.map((key) => client.get(key)))).join();
    expect(stored).toContain('"commentCount":1');
    expect(stored).toContain('kept warm');
  });
});

test('without Postgres the last known rules apply, and a target of unknown state judges its comments later', async () => {
  await api.setTarget('closed', { state: 'closed' });
  await api.apply('PUT', '/v1/moderation/bans/troll', { token: moderator });
  await eventually(async () => expect((await send('known', 'hello', 'troll')).body.code).toBe('banned'));

  postgres.cut();
  expect((await send('known', 'hello', 'troll')).body.code).toBe('banned');
  expect((await send('known', 'rat')).status).toBe(422);
  const answers = [await send('open', 'one'), await send('closed', 'two')];
  expect(answers.map(({ status }) => status)).toEqual([202, 202]);
  postgres.restore();

  await eventually(async () => {
    const read = answers.map(({ body }) => api.read(`/v1/comments/${body.id}`, { as: 'ann' }));
    expect(await Promise.all(read)).toMatchObject([{ status: 'visible' }, { status: 'hidden' }]);
  }, 50_000);
});

test("a reply that is accepted without Postgres applies, though its parent waits for the target's state", async () => {
  const path = `${targetPath(unique())}/comments`;
  postgres.cut();
  const root = await hubbub.first.request('POST', path, { as: 'ann', body: { text: 'root' } });
  await hubbub.first.request('POST', path, { as: 'bob', body: { text: 'reply', parentId: root.body.id } });
  postgres.restore();
  await eventually(
    async () => expect((await api.read(path)).items).toMatchObject([{ status: 'visible', replyCount: 1 }]),
    50_000,
  );
});

async function lock(statement: string) {
  const locker = new pg.Client(hubbub.env.DATABASE_URL);
  await locker.connect();
  onTestFinished(() => locker.end());
  await locker.query(`begin; ${statement}`);
  return locker;
}

test('a bulk removal waits for the search table, and so misses nothing that was posted before it', async () => {
  const [target, as] = [unique(), unique()];
  const locker = await lock('lock table hubbub_app.comment_search in exclusive mode');
  await api.post(target, 'spam', { as });
  await api.counted(target, 1);
  await api.apply('POST', '/v1/moderation/removals', { token: moderator, body: { authorId: as } });
  await locker.query('select pg_sleep(2.5); commit');
  await api.counted(target, 0);
});

test('while the database stalls, nothing that needs it is let through or refused', async () => {
  const [open, club] = [unique(), unique()];
  const [root, inside] = [await api.post(open), await api.post(club, 'inside', { as: 'member' })];
  await api.apply('PUT', '/v1/users/pest/block', { as: 'ann' });
  await api.setTarget(club, { state: 'restricted', ownerId: 'owner' });
  const write = (as, method, path, body?) => hubbub.first.request(method, path, { as, body });

  const locker = await lock('lock table hubbub.entries');
  const [reply, ...others] = await Promise.all([
    write('pest', 'POST', `${targetPath(open)}/comments`, { text: 'reply', parentId: root }),
    write('member', 'PATCH', `/v1/comments/${inside}`, { text: 'no longer a member' }),
    write('stranger', 'PUT', `/v1/comments/${inside}/like`),
    write('owner', 'DELETE', `/v1/comments/${inside}`),
  ]);
  await locker.query('commit');

  expect([reply, ...others].map(({ status }) => status)).toEqual([202, 503, 503, 503]);
  await eventually(async () =>
    expect((await api.read(`/v1/comments/${reply.body.id}`, { as: 'pest' })).status).toBe('hidden'),
  );
  expect(await api.read(`/v1/comments/${inside}`, { as: 'owner' })).toMatchObject({ text: 'inside', likeCount: 0 });
});

test('without Redis a node goes on from its own count of repeats', async () => {
  for (const _ of [1, 2]) expect((await send('flood', 'again')).status).toBe(202);
  redis.cut();
  expect((await send('flood', 'again')).status).toBe(202);
  expect((await send('flood', 'again')).body.code).toBe('flooding');
  await api.counted('flood', 3);
  redis.restore();
});
