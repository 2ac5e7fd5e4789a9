import { resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startPaymentService } from '../../examples/flash-sale/payment-service.ts';
import { eventually, tokenFor, useHubbub } from '../support/hubbub.ts';

const STOCK = 20;
const buyers = Array.from({ length: 200 }, (_, index) => `buyer-${index}`);
let isAnswering = false;
let callCount = 0;
const payments = await startPaymentService(0, () => {
  callCount++;
  return isAnswering || new Promise(() => {});
});
afterAll(payments.close);
const hubbub = useHubbub({
  config: resolve('examples/flash-sale/hubbub.config.ts'),
  env: { PAYMENTS_URL: payments.url },
});

const buy = (buyer: string, index: number) =>
  hubbub.nodes[index % hubbub.nodes.length].settle('POST', '/v1/actors/sale/lamp/buy', {
    as: buyer,
    body: { card: index % 10 === 0 ? 'declined' : 'good' },
    headers: { 'idempotency-key': 'the-one-click' },
  });

test('the stock is sold and charged exactly once, through a kill -9 between charge and answer', async () => {
  const token = tokenFor('owner', { roles: ['admin'] });
  await hubbub.first.settle('POST', '/v1/actors/sale/lamp/open', { token, body: { quantity: STOCK, priceCents: 500 } });

  const firstWave = Promise.allSettled(buyers.slice(0, 100).map(buy));
  await eventually(() => expect(payments.charges.size).toBeGreaterThan(0));
  const restarted = hubbub.restart('SIGKILL');
  isAnswering = true;
  await restarted;
  await firstWave;

  // Everyone clicks again. The last ones come one by one, for the units that declined cards have freed.
  await eventually(() => buy(buyers[1], 1), 90_000);
  await Promise.all(buyers.slice(0, 180).map(buy));
  const readSale = async () => (await hubbub.second.get('/v1/sales/lamp')).body;
  await eventually(async () => {
    const { left, orders } = await readSale();
    expect(left + orders.paid).toBe(STOCK);
  });
  for (const buyer of buyers.slice(180)) await buy(buyer, 1);
  await eventually(async () => expect(await readSale()).toMatchObject({ left: 0, orders: { paid: STOCK } }));

  const charges = [...payments.charges.values()];
  expect(charges).toHaveLength(STOCK);
  expect(callCount).toBeGreaterThan(STOCK);
  for (const { buyer, receipt } of charges) {
    expect((await hubbub.first.get('/v1/sales/lamp/order', { as: buyer })).body).toEqual({ status: 'paid', receipt });
  }
}, 240_000);
