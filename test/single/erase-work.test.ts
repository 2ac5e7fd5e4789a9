import { defineActor, defineEffect, defineFeature, Type, userActor } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '../support/hubbub.ts';

const pay = defineEffect({ run: async (_: unknown) => 'paid', retries: 1 });
const Gift = Type.Object({ to: Type.String(), coins: Type.Integer() });
let isHostOpen = true;

const host = defineActor({
  name: 'host',
  state: () => ({ inFlight: 0, paid: 0, returned: 0 }),
  messages: {
    receive: {
      schema: Gift,
      handle(context, { coins }) {
        if (!isHostOpen) context.reject('closed', 'Not now.');
        context.state.inFlight += coins;
        context.start('pay', coins, { hold: true });
      },
    },
  },
  effects: {
    pay: {
      call: pay,
      done: ({ state }, _, coins) =>
        void Object.assign(state, { inFlight: state.inFlight - coins, paid: state.paid + coins }),
      failed: ({ state }, _, coins) => void Object.assign(state, { inFlight: state.inFlight - coins, returned: coins }),
    },
  },
});

const wallet = defineActor({
  name: 'wallet',
  state: () => ({ spent: 0 }),
  messages: {
    give: {
      schema: Gift,
      handle(context, gift) {
        context.state.spent += gift.coins;
        context.send(host, gift.to, 'receive', gift);
      },
    },
    topUp: { schema: Type.Integer(), handle: (context, coins) => context.start('pay', coins, { hold: true }) },
  },
  effects: { pay: { call: pay, done: (context) => void context.state.spent-- } },
});

const as = { id: 'operator', roles: ['admin'] } as const;
let hubbub: Awaited<ReturnType<typeof startHubbub>>;
beforeAll(async () => {
  const features = [defineFeature({ name: 'gifts', actors: [host, wallet], userData: [userActor(wallet)] })];
  hubbub = await startHubbub({ features, partitions: 2 }, { logLevel: 'silent' });
});
afterAll(() => hubbub.close());

async function erase(user: string) {
  const { id } = (await hubbub.post(`/v1/admin/users/${user}/erase`, {}, { as })).body;
  const report = async () => (await hubbub.get(`/v1/admin/erasures/${id}`, { as })).body;
  return (expected: object) => eventually(async () => expect(await report()).toMatchObject(expected), 55_000);
}

test("an erasure waits for another actor's payment, and for the send that is parked behind it", async () => {
  const { calls } = hubbub.stub(pay);
  for (const coins of [500, 20]) await hubbub.send(wallet, 'eve', 'give', { to: 'a', coins }, { as: 'eve' });
  calls[0].reject(new Error('Busy.'));
  await hubbub.settle();
  const reaches = await erase('eve');
  await reaches({ step: 'actors', problem: expect.stringContaining('host.pay') });
  expect(await hubbub.state(wallet, 'eve')).toBeUndefined();

  hubbub.stub(pay, () => 'paid');
  await hubbub.advance(1000);
  await reaches({ step: 'finished' });
  expect(await hubbub.state(host, 'a')).toEqual({ inFlight: 0, paid: 520, returned: 0 });
});

test("another actor's dead send holds an erasure, and a failure that was dealt with does not", async () => {
  hubbub.stub(pay, () => Promise.reject(new Error('Declined.')));
  await hubbub.send(wallet, 'ida', 'give', { to: 'b', coins: 7 }, { as: 'ida' });
  await hubbub.advance(1000);
  isHostOpen = false;
  await hubbub.send(wallet, 'ida', 'give', { to: 'b', coins: 30 }, { as: 'ida' });
  const reaches = await erase('ida');
  await reaches({ problem: expect.stringMatching(/Redrive or discard dead letter \d+/) });

  isHostOpen = true;
  hubbub.stub(pay, () => 'paid');
  await hubbub.post('/v1/admin/dead-letters/redrive', { all: true }, { as });
  await reaches({ step: 'finished' });
  expect([await hubbub.state(host, 'b'), await hubbub.deadLetters()]).toEqual([
    { inFlight: 0, paid: 30, returned: 7 },
    [],
  ]);
});

test("the call of the user's own actor is ended, and its late answer brings nothing back", async () => {
  const { calls } = hubbub.stub(pay);
  await hubbub.send(wallet, 'una', 'give', { to: 'c', coins: 1 }, { as: 'una' });
  calls[0].resolve('paid');
  await hubbub.send(wallet, 'una', 'topUp', 5, { as: 'una' });
  await (await erase('una'))({ step: 'finished' });
  calls[1].resolve('paid');
  await hubbub.settle();
  expect([await hubbub.state(wallet, 'una'), await hubbub.sql('select from hubbub.effects')]).toEqual([undefined, []]);
});
