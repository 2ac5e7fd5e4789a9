import { collection, defineActor, defineEffect, defineFeature, defineProjection, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test } from 'vitest';

const schema = Type.Object({});
const Count = Type.Object({ count: Type.Integer({ minimum: 0 }) });
const cart = (changes = {}) => defineActor({ name: 'cart', messages: { add: { schema, handle() {} } }, ...changes });
const handling = (handle) => cart({ messages: { add: { schema, handle } } });
const shop = (parts) => ({ features: [defineFeature({ name: 'shop', ...parts })] });
const call = defineEffect({ run: async () => {} });

test.each([
  ['an async handler', () => handling(async () => {}), /message "add" is async.*into an effect/],
  ['an async result handler', () => cart({ effects: { pay: { call, async done() {} } } }), /"pay" is async.*effect/],
  ['a Map in the state', () => cart({ state: () => ({ items: new Map() }) }), /state\.items .*not Map.*a collection/],
  ['a bigint in the state', () => cart({ state: () => ({ sums: [1n] }) }), /state\.sums\[0\] .*bigint.*Store only/],
  ['state that is no function', () => cart({ state: {} }), /state is not a function\. Write state: \(\) =>/],
  ['a misspelt option', () => cart({ expiresAfterMs: 1 }), /expiresAfterMs.*expireAfterMs/],
  ['a version with no upgrade', () => cart({ version: 2 }), /upgrades to version 2\. Add upgrades/],
  ['a message with no schema', () => cart({ messages: { add: { handle() {} } } }), /no schema\. Add schema/],
  ['a state against its schema', () => cart({ stateSchema: Count }), /initial state\.count is required\. Match/],
  ['a schema as a collection', () => cart({ collections: { lines: Count } }), /Write lines: collection\(schema\)/],
  ['an answer with no schema', () => cart({ answers: { paid: { done() {} } } }), /answer "paid" has no schema\. Add/],
  ['an unknown role', () => cart({ messages: { add: { schema, handle() {}, allow: ['boss'] } } }), /boss.*Use 'user'/],
])('%s is refused as it is defined', (_, define, explanation) => {
  expect(define).toThrow(/^Actor "cart": /);
  expect(define).toThrow(explanation);
});

const follower = defineProjection({ name: 'sums', tables: '', sources: { carts: cart().state }, apply() {} });

test.each([
  ['a duplicate name', shop({ actors: [cart(), cart()] }), 'Actor "cart": the name is used twice. Rename'],
  ['an actor as a feature', { features: [cart()] }, /^Actor "cart": .*as a feature\. List it in one/],
  ['an undefined actor', shop({ actors: [cart(), undefined] }), /"shop": actors\[1\] is missing\. Check its import/],
  [
    'a bare definition',
    shop({ actors: [{ name: 'cart' }] }),
    /actors\[0\] is something else\. Make it with defineActor/,
  ],
  ['an actor outside a list', shop({ actors: cart() }), 'Feature "shop": actors is not a list. Write'],
  ['an unlisted source', shop({ projections: [follower] }), 'Projection "sums": it follows "cart". List that actor'],
  [
    'an unknown key',
    { features: [], partition: 4 },
    /config\.partition is not a known field\. The keys are .*partitions/,
  ],
  ['a value out of range', { features: [], partitions: 0 }, 'config.partitions must be >= 1'],
])('%s is refused at the start', async (_, config, explanation) => {
  await expect(startHubbub(config)).rejects.toThrow(explanation);
});

test.each([
  ['stores a Set', (context) => Object.assign(context.state, { seen: new Set() }), /state\.seen .*not Set.*Store only/],
  [
    'asks for an unknown answer',
    (context) => context.send(cart(), 'a', 'add', {}, { answer: 'paid' }),
    /"paid"\. Declare/,
  ],
  ['returns a promise', () => Promise.resolve(), /returned a promise.*into an effect/],
  ['sends to an unlisted actor', (context) => context.send(cart({ name: 'till' }), 'a', 'add', {}), /"till"\. List/],
])('a handler that %s makes a dead letter, and stores nothing', async (_, handle, explanation) => {
  const actor = handling(handle);
  const hubbub = await startHubbub(shop({ actors: [actor] }), { logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  expect((await hubbub.send(actor, 'a', 'add', {})).status).toBe('failed');
  const [{ error }] = await hubbub.deadLetters();
  expect(error).toMatch(/^Actor "cart": /);
  expect(error).toMatch(explanation);
  expect(await hubbub.state(actor, 'a')).toBeUndefined();
});

test('schemas refuse a wrong state or entry, and let one that was stored before them be read', async () => {
  const handle = (context, { state, entry }) => {
    context.reply(context.state.count);
    if (state !== undefined) context.state.count = state;
    if (entry !== undefined) context.entries.lines.set('a', { count: entry });
  };
  const common = { state: () => ({ count: 0 }), messages: { add: { schema, handle } } };
  const loose = cart({ ...common, collections: { lines: collection() } });
  const strict = cart({ ...common, collections: { lines: collection(Count) }, stateSchema: Count });
  const hubbub = await startHubbub(shop({ actors: [loose] }), { logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  await hubbub.send(loose, 'a', 'add', { state: -1 });
  await hubbub.restart(shop({ actors: [strict] }));
  const statuses = [];
  for (const payload of [{}, { state: -2 }, { state: 1, entry: 0.5 }, { state: 2, entry: 3 }])
    statuses.push((await hubbub.send(strict, 'a', 'add', payload)).status);
  expect(statuses).toEqual(['applied', 'failed', 'failed', 'applied']);
  expect((await hubbub.deadLetters()).map(({ error }) => error)).toEqual([
    'Actor "cart": state.count must be >= 0. Match stateSchema.',
    `Actor "cart": an entry of lines.count must be integer. Match the collection's schema.`,
  ]);
});
