import { expect, onTestFinished, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, fixture, Hubbub } from '../support/hubbub.ts';

const wallet = (key, message) => `/v1/actors/wallet/${key}/${message}`;

test('old code parks what needs newer code, so a rollback loses nothing and keeps the order', async () => {
  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  await hubbub.start({ config: fixture('versions.ts'), env: { RELEASE: '1' }, nodeCount: 1 });
  const pay = async (key, dollars) =>
    (await hubbub.first.settle('POST', wallet(key, 'pay'), { as: 'ann', body: { dollars } })).result;
  for (const key of ['upgraded', 'untouched']) await pay(key, 1);

  await hubbub.restart('SIGTERM', { RELEASE: '2' });
  expect(await pay('upgraded', 2)).toEqual({ amount: 300, history: [1, 2], currency: 'USD' });

  await hubbub.restart('SIGTERM', { RELEASE: '1' });
  for (const dollars of upTo(600))
    await hubbub.first.request('POST', wallet('upgraded', 'pay'), { as: 'ann', body: { dollars } });
  expect(await pay('untouched', 2)).toEqual({ amount: 3, history: [1, 2] });
  await eventually(async () => expect((await hubbub.first.get('/waiting')).body).toEqual({ parked: 600, dead: 0 }));

  await hubbub.restart('SIGTERM', { RELEASE: '2' });
  expect((await pay('upgraded', 7)).history).toEqual([1, 2, ...upTo(600), 7]);
  expect((await pay('untouched', 3)).amount).toBe(600);
  expect((await hubbub.first.get('/waiting')).body).toEqual({ parked: 0, dead: 0 });
}, 180_000);
