import { signedHeaders } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { afterAll, expect, test } from 'vitest';
import config from './hubbub.config.ts';
import { room } from './room.ts';
import { playerViews } from './views.ts';

const SECRET = `whsec_${'a'.repeat(32)}`;
process.env.PAYMENTS_SECRET = SECRET;
const hubbub = await startHubbub(config, { now: new Date('2027-03-27T12:00:00Z') });
afterAll(() => hubbub.close());

function topUp(user: string, coins: number, secret = SECRET) {
  const body = JSON.stringify({ payment: `payment-of-${user}`, user, coins });
  return hubbub.post('/hooks/payments', body, { headers: signedHeaders(secret, crypto.randomUUID(), body) });
}
const give = (as: string, to: string, coins: number) =>
  hubbub.post(`/v1/actors/wallet/${as}/give`, { room: to, coins }, { as });
const coinsOf = async (as: string) => (await hubbub.get('/v1/me/wallet', { as })).body.coins;

test('only a signed top-up counts, and only once', async () => {
  expect((await topUp('ann', 100, `whsec_${'b'.repeat(32)}`)).status).toBe(401);
  for (const user of ['ann', 'ann', 'bob']) await topUp(user, 100);
  expect(await coinsOf('ann')).toBe(100);
});

test('a gift that the room refuses is refunded', async () => {
  await give('ann', 'lobby', 30);
  expect(await hubbub.published('wallet:ann')).toMatchObject([{ kind: 'gift.refunded', code: 'room_closed' }]);
  expect(await coinsOf('ann')).toBe(100);
});

test('gifts rank their givers, and are paid out at midnight in Berlin', async () => {
  await hubbub.send(room, 'lobby', 'set', { isOpen: true });
  await give('ann', 'lobby', 9);
  await give('bob', 'lobby', 10);
  await give('ann', 'lobby', 2);
  expect((await hubbub.get('/v1/rooms/lobby/top')).body.top).toEqual([
    { user: 'ann', total: 11 },
    { user: 'bob', total: 10 },
  ]);
  await hubbub.advance(48 * 3_600_000);
  expect((await hubbub.sunk('finance')).filter(({ type }) => type === 'payout.due')).toMatchObject([
    { time: '2027-03-27T23:00:00.000Z', data: { coins: 21 } },
  ]);
});

test("a minute's views are not pushed while some may still wait in the topic", async () => {
  const start = hubbub.now;
  const view = { value: { room: 'stage' } };
  await hubbub.feed(playerViews, [view, view]);
  const reconnect = hubbub.cutOff(playerViews.topic);
  await hubbub.feed(playerViews, view);
  await hubbub.advance(600_000);
  expect(await hubbub.published('room:stage')).toEqual([]);
  await reconnect();
  await hubbub.advance(70_000);
  expect(await hubbub.published('room:stage')).toEqual([{ kind: 'views.counted', start, count: 3 }]);
});
