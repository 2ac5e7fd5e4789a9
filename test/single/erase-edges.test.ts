import { collection, defineActor, defineFeature, Type, userActor, userEntries } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/hubbub.ts';

const box = defineActor({
  name: 'box',
  collections: { items: collection<string>() },
  messages: {
    put: {
      schema: Type.Object({ keys: Type.Array(Type.String()), value: Type.String() }),
      handle(context, { keys, value }) {
        for (const key of keys) context.entries.items.set(key, value);
        context.reply({ value });
      },
    },
    fail: { schema: Type.Object({ id: Type.String() }), handle: () => JSON.parse('') },
  },
});

const owned = userActor(box, (_, key) => key.split('-')[0]);
let isMended = false;
const items = userEntries(box, box.collections.items, {
  match: ({ value }, userId) => value === userId,
  erase(context, { key }) {
    if (key === 'tricky' && !isMended) throw new Error('not yet');
    context.entries.items.delete(key);
  },
});

const as = { id: 'operator', roles: ['admin'] } as const;
let hubbub: Awaited<ReturnType<typeof startHubbub>>;
beforeAll(async () => {
  const features = [defineFeature({ name: 'boxes', actors: [box], userData: [owned, items] })];
  hubbub = await startHubbub({ features, partitions: 2 }, { logLevel: 'silent', settleTimeoutMs: 90_000 });
});
afterAll(() => hubbub.close());

async function erase(user: string) {
  const { id } = (await hubbub.post(`/v1/admin/users/${user}/erase`, {}, { as })).body;
  const report = async () => (await hubbub.get(`/v1/admin/erasures/${id}`, { as })).body;
  return (expected: object) => eventually(async () => expect(await report()).toMatchObject(expected), 55_000);
}

async function exportUser(user: string) {
  const found = [];
  for (let query = ''; query !== '?cursor=null'; ) {
    const { body } = await hubbub.get(`/v1/admin/users/${user}/data${query}`, { as });
    found.push(...body.items.map(({ actorKey, key }) => `${actorKey}/${key ?? ''}`));
    query = `?cursor=${body.nextCursor}`;
  }
  return found;
}

test('a user with many actors has each entry exported once', async () => {
  const expected = [];
  for (let index = 100; index < 220; index++) {
    const keys = Array.from({ length: 1 + ((index * 7) % 20) }, (_, item) => `k${item}`).sort();
    const isOwn = index % 3 > 0;
    const key = isOwn ? `ann-${index}` : `ann${index}`;
    await hubbub.send(box, key, 'put', { keys, value: 'ann' }, { as: 'ann' });
    expected.push(...[...(isOwn ? [''] : []), ...keys].map((item) => `${key}/${item}`));
  }
  expect(await exportUser('ann')).toEqual(expected.sort());
  await (await erase('ann'))({ step: 'finished' });
}, 120_000);

test("a large user is exported and erased in pages, and others' things that share the id stay", async () => {
  const keys = Array.from({ length: 700 }, (_, index) => `k${index}`).sort();
  await hubbub.send(box, '42', 'put', { keys, value: 'own' }, { as: '42' });
  await hubbub.send(box, '420', 'put', { keys, value: '42' }, { as: '42' });
  await hubbub.send(box, '420', 'put', { keys: ['42'], value: '421' }, { as: '421' });
  await hubbub.send(box, '420', 'fail', { id: '42' }, { as: '421' });
  expect(await exportUser('42')).toEqual([
    '42/',
    ...keys.map((key) => `42/${key}`),
    ...keys.map((key) => `420/${key}`),
  ]);

  await (await erase('42'))({ step: 'finished' });
  expect(await exportUser('42')).toEqual([]);
  expect(await hubbub.entries(box.collections.items, '420')).toEqual({ 42: '421' });
  expect(await hubbub.deadLetters()).toMatchObject([{ message: 'fail' }]);
  expect(await hubbub.sql("select from hubbub.outcomes where position('result' in body) > 0")).toHaveLength(1);
}, 120_000);

test('an erase that throws holds the erasure until its dead letter is redriven', async () => {
  await hubbub.send(box, 'shared', 'put', { keys: ['tricky'], value: 'ann' });
  const reaches = await erase('ann');
  await reaches({ step: 'actors', problem: expect.stringMatching(/dead letter \d+: not yet/) });
  isMended = true;
  await hubbub.post('/v1/admin/dead-letters/redrive', { message: '$erase' }, { as });
  await reaches({ step: 'finished', problem: null });
  expect(await hubbub.entries(box.collections.items, 'shared')).toEqual({});
}, 120_000);
