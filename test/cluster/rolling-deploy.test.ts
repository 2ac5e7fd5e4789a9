import { expect, onTestFinished, test } from 'vitest';
import { eventually, fixture, Hubbub, unique } from '../support/hubbub.ts';
import { adminToken } from '../support/operator.ts';
import { keyForEachPartition } from '../support/owners.ts';

test('two releases run together, and what the old one parked runs in order once it is replaced', async () => {
  const hubbub = await new Hubbub().prepare({ config: fixture('versions.ts') });
  onTestFinished(() => hubbub.destroy());
  const [old, fresh] = await Promise.all([hubbub.addNode({ RELEASE: '1' }), hubbub.addNode({ RELEASE: '2' })]);
  const send = (node, key, message, body = {}) =>
    node.request('POST', `/v1/actors/wallet/${key}/${message}`, { as: 'ann', body });
  const parkedCount = async () => (await fresh.get('/waiting')).body.parked;

  // Until the group has settled, one node may own everything.
  await eventually(async () => {
    const { partitions } = (await fresh.get('/v1/admin/status', { token: adminToken })).body;
    const owned = ({ process }) => partitions.filter(({ owner }) => owner?.endsWith(`/${process.pid}`)).length;
    expect([owned(old), owned(fresh)]).toEqual([8, 8]);
  }, 60_000);
  const keys = keyForEachPartition(unique());
  await Promise.all(
    keys.map((key) => old.settle('POST', `/v1/actors/wallet/${key}/pay`, { as: 'ann', body: { dollars: 1 } })),
  );
  await Promise.all(keys.map((key) => send(fresh, key, 'convert')));
  await Promise.all(keys.map((key) => send(old, key, 'pay', { dollars: 2 })));
  await eventually(async () => expect(await parkedCount()).toBe(16));

  await old.stop();
  for (const key of keys) {
    const { result } = await fresh.settle('POST', `/v1/actors/wallet/${key}/pay`, { as: 'ann', body: { dollars: 3 } });
    expect(result).toEqual({ amount: 600, history: [1, 'converted', 2, 3], currency: 'USD' });
  }
  await eventually(async () => expect((await fresh.get('/waiting')).body).toEqual({ parked: 0, dead: 0 }));
}, 180_000);
