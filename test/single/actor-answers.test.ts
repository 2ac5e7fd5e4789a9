import { defineActor, defineEffect, Type, userActor } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test } from 'vitest';

const Gift = Type.Object({ act: Type.String() });
const Receipt = Type.Object({ count: Type.Integer() });
const Nothing = Type.Object({});
const pause = defineEffect({ run: async () => {} });
const broken = new Set();

const room = defineActor({
  name: 'room',
  state: () => ({ count: 0 }),
  messages: {
    receive: {
      schema: Gift,
      result: Receipt,
      handle(context, { act }) {
        if (broken.has('room')) throw new Error('The room is broken.');
        if (act === 'refuse') context.reject('closed', 'It is closed.');
        if (act !== 'stay silent') context.reply({ count: ++context.state.count });
      },
    },
    hold: { schema: Nothing, handle: (context) => context.start('pause', null, { hold: true }) },
  },
  effects: { pause: { call: pause } },
});

function hear(context, what) {
  if (broken.has('wallet')) throw new Error('The wallet is broken.');
  context.state.heard.push(what);
}
const done = (context, { count }, { act }, key) => hear(context, `${key} took ${act} as ${count}`);

const wallet = defineActor({
  name: 'wallet',
  state: () => ({ heard: [] }),
  messages: {
    give: {
      schema: Type.Object({ act: Type.String(), answer: Type.Optional(Type.String()) }),
      handle: (context, { act, answer = 'gift' }) => context.send(room, 'r', 'receive', { act }, { answer }),
    },
    hold: { schema: Nothing, handle: (context) => context.start('pause', null, { hold: true }) },
    leave: { schema: Nothing, handle: (context) => context.destroy() },
  },
  effects: { pause: { call: pause } },
  answers: {
    gift: {
      schema: Gift,
      result: Receipt,
      done,
      failed: (context, { code }, { act }) => hear(context, `${act}: ${code}`),
    },
    hopeful: { schema: Gift, result: Receipt, done },
  },
});

async function start() {
  const features = [{ name: 'gifts', actors: [wallet, room], userData: [userActor(wallet)] }];
  const hubbub = await startHubbub({ features }, { logLevel: 'silent' });
  onTestFinished(() => hubbub.close().then(() => broken.clear()));
  const as = { id: 'root', roles: ['admin'] };
  return {
    hubbub,
    as,
    give: (act, answer?) => hubbub.send(wallet, 'ann', 'give', { act, answer }, { as: 'ann' }),
    heard: async () => (await hubbub.state(wallet, 'ann'))?.heard,
    codes: async () => (await hubbub.deadLetters()).map(({ code }) => code),
    letters: async (verb) =>
      expect((await hubbub.post(`/v1/admin/dead-letters/${verb}`, { all: true }, { as })).status).toBe(200),
    awaited: () => hubbub.sql("select from hubbub.entries where entry like '_awaited/%'"),
  };
}

test('a reply and a rejection come back, and only a rejection that nobody handles is a dead letter', async () => {
  const { give, heard, codes, letters, awaited } = await start();
  await give('rose');
  await give('refuse');
  expect([await heard(), await codes(), await awaited()]).toEqual([['r took rose as 1', 'refuse: closed'], [], []]);
  await give('refuse', 'hopeful');
  expect(await codes()).toEqual(['rejected']);
  await letters('discard');
  expect([(await heard()).length, await codes(), await awaited()]).toEqual([2, [], []]);
});

test('a send that is a dead letter is answered once, by its redrive or by its discarding', async () => {
  const { give, heard, codes, letters } = await start();
  broken.add('room');
  await give('rose');
  await letters('redrive');
  expect([await heard(), await codes()]).toEqual([[], ['handler_threw']]);
  broken.clear();
  await letters('redrive');
  await give('stay silent');
  expect(await codes()).toEqual(['handler_threw']);
  await letters('discard');
  await letters('redrive');
  expect(await heard()).toEqual(['r took rose as 1', 'stay silent: discarded']);
});

test('an answer whose handler throws is redriven without sending again, and leaves nothing when discarded', async () => {
  const { hubbub, give, heard, letters, awaited } = await start();
  broken.add('wallet');
  await give('lost');
  await letters('discard');
  await give('rose');
  broken.clear();
  await letters('redrive');
  expect([await heard(), await awaited()]).toEqual([['r took rose as 2'], []]);
  expect(await hubbub.state(room, 'r')).toEqual({ count: 2 });
});

test('an answer passes a hold, and reaches neither a deleted sender nor its successor', async () => {
  const { hubbub, give, heard, codes, awaited } = await start();
  const { calls } = hubbub.stub(pause);
  await hubbub.send(room, 'r', 'hold', {});
  await give('old');
  await hubbub.send(wallet, 'ann', 'leave', {});
  await give('new');
  await hubbub.send(wallet, 'bob', 'give', { act: 'refuse' });
  await hubbub.send(wallet, 'bob', 'leave', {});
  await hubbub.send(wallet, 'ann', 'hold', {});
  calls[0].resolve();
  await hubbub.settle();
  expect([await heard(), await codes(), await awaited()]).toEqual([['r took new as 2'], [], []]);
  expect(await hubbub.state(wallet, 'bob')).toBeUndefined();
});

test("an erasure waits for the user's send, and its answer does not bring their actor back", async () => {
  const { hubbub, as, give, heard, codes, letters, awaited } = await start();
  broken.add('wallet');
  await give('unheard');
  broken.add('room');
  await give('rose');
  broken.clear();
  const { body } = await hubbub.post('/v1/admin/users/ann/erase', {}, { as });
  const erasure = async () => JSON.stringify((await hubbub.get(`/v1/admin/erasures/${body.id}`, { as })).body);
  await expect.poll(erasure, { timeout: 30_000 }).toContain('Redrive or discard dead letter');
  await letters('redrive');
  await expect.poll(erasure, { timeout: 30_000 }).toMatch(/"finishedAt":"/);
  expect([await heard(), await codes(), await awaited()]).toEqual([undefined, [], []]);
  expect(await hubbub.state(room, 'r')).toEqual({ count: 2 });
});
