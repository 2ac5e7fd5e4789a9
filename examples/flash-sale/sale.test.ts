import { startHubbub, type TestHubbub } from 'hubbub/testing';
import { beforeEach, expect, test } from 'vitest';
import config from './hubbub.config.ts';
import { charge } from './payments.ts';
import { sale } from './sale.ts';

let hubbub: TestHubbub;
const buy = (as: string) => hubbub.send(sale, 'lamp', 'buy', { card: 'good' }, { as });
const summary = async () => (await hubbub.get('/v1/sales/lamp')).body;

beforeEach(async () => {
  hubbub = await startHubbub(config, { logLevel: 'silent' });
  await hubbub.send(sale, 'lamp', 'open', { quantity: 2, priceCents: 500 });
  return () => hubbub.close();
});

test('a hundred buyers get two lamps, one each', async () => {
  const { calls } = hubbub.stub(charge, () => ({ status: 'paid', receipt: 'r' }));
  await Promise.all(Array.from({ length: 100 }, (_, index) => buy(`buyer-${Math.floor(index / 2)}`)));
  expect(calls.map(({ input }) => input.buyer).sort()).toEqual(['buyer-0', 'buyer-1']);
  expect(await summary()).toEqual({ priceCents: 500, left: 0, orders: { paid: 2 } });
});

test('a lamp is reserved while its payment runs, and a declined card frees it', async () => {
  const { calls } = hubbub.stub(charge);
  await buy('ann');
  await buy('bob');
  expect((await buy('cat')).error?.code).toBe('sold_out');
  calls[0].resolve({ status: 'declined' });
  await hubbub.settle();
  expect((await buy('cat')).status).toBe('applied');
  expect(await hubbub.published('buyer:ann')).toEqual([{ kind: 'order.declined', item: 'lamp' }]);
  expect(await hubbub.maySubscribe('buyer:ann', { as: 'bob' })).toBe(false);
});

test('after a crash the charge is repeated under the same key', async () => {
  const { calls } = hubbub.stub(charge);
  await buy('ann');
  await hubbub.restart();
  expect(calls.map(({ key }) => key)).toEqual([calls[0].key, calls[0].key]);
  calls[1].resolve({ status: 'paid', receipt: 'r' });
  await hubbub.settle();
  expect((await hubbub.get('/v1/sales/lamp/order', { as: 'ann' })).body).toEqual({ status: 'paid', receipt: 'r' });
});

test('a charge that never gets an answer keeps its lamp, and becomes a dead letter', async () => {
  const { calls } = hubbub.stub(charge);
  await buy('ann');
  await hubbub.advance(600_000);
  expect(calls).toHaveLength(9);
  expect(await summary()).toMatchObject({ left: 1, orders: { unconfirmed: 1 } });
  expect(await hubbub.deadLetters()).toMatchObject([{ code: 'effect_failed', key: 'lamp' }]);
});
