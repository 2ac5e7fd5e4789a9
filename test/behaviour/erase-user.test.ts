// Her id, name, picture and texts all have "zelda" in them, so one search finds any trace of her.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { command, exportOf, install, slowService, stallProcessor } from '../support/export-scene.ts';
import { eventually, type Hubbub, isCluster, tokenFor } from '../support/hubbub.ts';
import { workshopOf } from '../support/workshop.ts';

const USER = 'zelda/茶';
const PATH_ID = encodeURIComponent(USER);
const TRACE = new RegExp(`zelda|${Buffer.from('zelda').toString('hex')}`);
const PATIENCE_MS = 90_000;
const tokens = {
  zelda: tokenFor(USER, { name: 'Ms zelda', picture: 'https://example.com/zelda.png', roles: ['admin', 'agent'] }),
  ann: tokenFor('ann'),
  bob: tokenFor('bob'),
  backend: tokenFor('backend', { roles: ['service'] }),
};

/** The tables, and Redis, that have a trace. */
async function findTraces(hubbub: Hubbub) {
  const { sql } = workshopOf(hubbub);
  const tables = await sql(`select oid::regclass::text as name from pg_class
    where relnamespace::regnamespace::text like 'hubbub%' and relkind in ('r', 'p') and not relispartition`);
  const searches = tables.map(({ name }) => `select '${name}' as name from ${name} whole where whole::text ~ $1`);
  searches.push(
    "select 'pg_stats of ' || tablename from pg_stats whole where schemaname like 'hubbub%' and whole::text ~ $1",
  );
  const places = (await sql(searches.join(' union '), TRACE.source)).map(({ name }) => name);
  if (!isCluster) return places;
  const redis = new Redis(hubbub.env.REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const [{ id }] = await sql('select id from hubbub.installation');
  const keys = await redis.keys(`hubbub:${id}:*`);
  const values = await Promise.all(keys.map((key) => redis.get(key)));
  return TRACE.test([...keys, ...values].join()) ? [...places, 'redis'] : places;
}

function usersOf(hubbub: Hubbub) {
  async function write(who: keyof typeof tokens, method: string, path: string, body?: object, headers?) {
    const outcome = await hubbub.first.settle(method, path, { token: tokens[who], body, headers });
    expect(outcome, path).toMatchObject({ status: 'applied' });
    return outcome;
  }
  const read = async (who: keyof typeof tokens, path: string) =>
    (await hubbub.first.get(path, { token: tokens[who] })).body;
  const comment = async (who, text: string, parentId?: string) =>
    (await write(who, 'POST', '/v1/targets/t/comments', { text, parentId })).id;
  return { write, read, comment };
}

async function useFeatures(hubbub: Hubbub) {
  const { write, read, comment } = usersOf(hubbub);
  await write('backend', 'PUT', '/v1/targets/t', { ownerId: 'ann' });
  await write('backend', 'PUT', '/v1/targets/hers', { ownerId: USER });
  const hers = await comment('zelda', 'zelda wrote this');
  await write('zelda', 'PATCH', `/v1/comments/${hers}`, { text: 'zelda edited this' });
  const answer = await comment('bob', 'an answer', hers);
  const anns = await comment('ann', 'by ann');
  await comment('zelda', 'zelda replied', anns);
  for (const who of ['zelda', 'bob'] as const) {
    await write(who, 'PUT', `/v1/comments/${anns}/like`);
    await write(who, 'PUT', '/v1/targets/t/like');
    await write(who, 'PUT', '/v1/users/ann/follow');
  }
  await write('bob', 'PUT', '/v1/targets/hers/like');
  await write('ann', 'PUT', `/v1/users/${PATH_ID}/follow`);
  await write('bob', 'PUT', `/v1/users/${PATH_ID}/block`);
  await write('zelda', 'PUT', '/v1/targets/t/favourite');
  await write('zelda', 'POST', '/v1/me/check-ins');
  await write('zelda', 'POST', `/v1/comments/${anns}/reports`, { reason: 'zelda objects' });
  await write('zelda', 'PUT', '/v1/moderation/bans/troll', { reason: 'zelda says so' });

  const { id: herChat } = await write('zelda', 'POST', '/v1/sessions', { context: { page: 'zelda' } });
  await write('zelda', 'POST', `/v1/sessions/${herChat}/messages`, { text: 'zelda needs help' });
  const { id: annsChat } = await write('ann', 'POST', '/v1/sessions', {});
  await write('zelda', 'POST', `/v1/sessions/${annsChat}/claim`, {});
  await write('zelda', 'POST', `/v1/sessions/${annsChat}/messages`, { text: 'zelda can help' });
  await eventually(async () => {
    const notices = (await read('ann', '/v1/me/notifications')).items;
    expect(notices.filter(({ kind }) => kind === 'like').map(({ count }) => count)).toEqual([2, 2]);
    expect(JSON.stringify(await read('ann', '/v1/targets/t/comments'))).toContain('zelda edited');
  }, PATIENCE_MS);
  return { hers, answer, anns, annsChat };
}

async function checkFeatures(hubbub: Hubbub, { hers, answer, anns, annsChat }) {
  const { read } = usersOf(hubbub);
  const page = await read('ann', '/v1/targets/t/comments?sort=old');
  expect(page.items).toMatchObject([
    {
      id: hers,
      status: 'deleted',
      author: null,
      text: null,
      replies: [{ id: answer, text: 'an answer', replyTo: null }],
    },
    { id: anns, likeCount: 1, replyCount: 0 },
  ]);
  expect(await read('ann', '/v1/targets/t')).toMatchObject({ commentCount: 2, likeCount: 1 });
  expect(await read('ann', '/v1/users/ann')).toMatchObject({ followerCount: 1, followingCount: 0 });
  expect(await read('ann', `/v1/users/${PATH_ID}`)).toMatchObject({ name: null, followerCount: 0, followingCount: 0 });
  const notices = (await read('ann', '/v1/me/notifications')).items;
  expect(notices.map(({ kind, count }) => `${kind} ${count}`).sort()).toEqual(['follow 1', 'like 1', 'like 1']);
  expect(await read('ann', `/v1/sessions/${annsChat}`)).toMatchObject({ status: 'waiting', agent: null });
  expect((await read('backend', '/v1/moderation/queue')).items).toEqual([]);
  expect((await read('backend', '/v1/moderation/bans')).items).toMatchObject([{ userId: 'troll', reason: null }]);
}

test('a user is exported, and then erased from everywhere, through a kill', { timeout: 600_000 }, async () => {
  const service = await slowService();
  const webhooks = [{ name: 'out', url: service.url, kinds: ['said'], secret: `whsec_${'A'.repeat(32)}` }];
  const env = { SERVICE_URL: service.url, CONFIG: JSON.stringify({ webhooks }) };
  const hubbub = await install(isCluster ? 'cluster' : 'embedded', env);
  await hubbub.addNodes(isCluster ? 2 : 1);
  const { write, read } = usersOf(hubbub);
  const { ask, post, sql, expectNotes } = workshopOf(hubbub);
  const asZelda = { token: tokens.zelda };
  const keyed = { ...asZelda, headers: { 'idempotency-key': 'once' } };

  const made = await useFeatures(hubbub);
  await ask('ledger', USER, 'note', { text: "zelda's diary" }, keyed);
  await ask('ledger', USER, 'remind', { name: 'zelda', inMs: 1e9 }, asZelda);
  await ask('ledger', 'shared', 'add', { names: [USER, 'bob'], amount: 5 }, asZelda);
  await ask('ledger', 'shared', 'audit', {}, asZelda);
  await ask('ledger', 'shared', 'announce', { channel: 'public:a', kind: 'said', text: 'zelda spoke' }, asZelda);
  await ask('ledger', 'shared', 'announce', { channel: 'public:b', kind: 'said', text: 'ann spoke' });
  await ask('ledger', 'shared', 'misbehave', { how: 'throw' }, asZelda);
  await ask('ledger', 'shared', 'misbehave', { how: 'throw' });
  await ask('errand', 'shared', 'call', { effect: 'plain', texts: ['ann called'], hold: true });
  const parked = (await post('errand', 'shared', 'note', { text: 'zelda waits' }, asZelda)).body;
  await post('errand', 'shared', 'note', { text: 'ann waits' });
  await eventually(async () => expect(await sql('select from hubbub.parked')).toHaveLength(2));
  await read('ann', '/v1/targets/t/comments');
  await sql('analyze');
  const engineTables = ['entries', 'outcomes', 'timers', 'effects', 'parked', 'dead_letters', 'frames'];
  expect(await findTraces(hubbub)).toEqual(
    expect.arrayContaining([
      ...engineTables.map((table) => `hubbub.${table}`),
      'comments',
      'pg_stats of entries',
      ...(isCluster ? ['redis'] : []),
    ]),
  );

  const file = join(hubbub.folder, 'user.jsonl');
  expect(await command(hubbub, ['user', 'export', USER, file])).toMatchObject({ code: 0 });
  const exported = readFileSync(file, 'utf8');
  for (const own of ['edited this', 'replied', 'objects', 'needs help', 'can help'])
    expect(exported).toContain(`zelda ${own}`);
  for (const own of ['Ms zelda', "zelda's diary", 'likedAt', '"favourites"', '"checkIns"'])
    expect(exported).toContain(own);
  for (const others of ['an answer', 'by ann', '"blocked"', '"muted"']) expect(exported).not.toContain(others);

  const erase = (token: string) => hubbub.first.request('POST', `/v1/admin/users/${PATH_ID}/erase`, { token });
  expect((await erase(tokens.ann)).status).toBe(403);
  const resume = await stallProcessor(hubbub);
  const queued = await hubbub.first.request('POST', '/v1/targets/t/comments', {
    ...asZelda,
    body: { text: 'zelda, late' },
  });
  expect(queued.status).toBe(202);
  const { id } = (await erase(tokens.backend)).body;
  const step = async () => (await read('backend', `/v1/admin/erasures/${id}`)).step;
  await eventually(async () => expect(await step()).toBe('log'));
  await sql('analyze');
  await sql('alter table hubbub.projection_positions add constraint stalled check (false) not valid');
  await resume();
  await eventually(async () => expect(await step()).toMatch(/actors|projections/), PATIENCE_MS);
  await hubbub.restart('SIGKILL');
  expect(await step()).not.toBe('finished');
  await sql('alter table hubbub.projection_positions drop constraint stalled');
  await eventually(async () => expect(await step()).toBe('finished'), PATIENCE_MS);

  expect(await findTraces(hubbub)).toEqual([]);
  await checkFeatures(hubbub, made);
  expect((await read('zelda', `/v1/events/${queued.body.eventId}`)).status).toBe('applied');
  expect(await sql('select name from totals')).toEqual([{ name: 'bob' }]);
  expect(await sql('select from hubbub.dead_letters')).toHaveLength(1);
  expect(await sql('select name from hubbub.effects order by 1')).toEqual([
    { name: 'errand.plain' },
    { name: 'webhook/out' },
  ]);

  // Neither a retry nor the end of the hold brings anything back.
  // A token with her name would make her a new profile.
  const retry = { ...keyed, token: tokenFor(USER, { name: undefined }) };
  expect(await ask('ledger', USER, 'note', { text: "zelda's diary" }, retry)).not.toHaveProperty('result');
  service.open();
  await eventually(async () => expect(await sql('select from hubbub.effects')).toEqual([]), PATIENCE_MS);
  await ask('errand', 'shared', 'note', { text: 'ann again' });
  await expectNotes('errand', 'shared', [expect.stringMatching(/^done/), 'ann waits', 'ann again']);
  expect((await read('zelda', `/v1/events/${parked.eventId}`)).error.code).toBe('erased');
  expect(await command(hubbub, ['verify'])).toMatchObject({ code: 0 });
  const everything = gunzipSync(readFileSync(await exportOf(hubbub))).toString();
  expect(everything).toContain(Buffer.from('by ann').toString('hex'));
  expect(everything.split('\n').filter((line) => TRACE.test(line))).toEqual([]);

  expect((await command(hubbub, ['user', 'erase', 'bob'])).stderr).toContain('Add --yes');
  await write('backend', 'PUT', '/v1/moderation/bans/bob', {});
  expect((await command(hubbub, ['user', 'erase', 'bob', '--yes'])).stdout).toContain('finished');
  expect(await read('ann', '/v1/targets/t')).toMatchObject({ commentCount: 1, likeCount: 0 });
});
