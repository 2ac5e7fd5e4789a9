import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startHubbub } from 'hubbub/testing';
import { counter } from './counter.ts';
import config from './hubbub.config.ts';

void test('a counter adds up, survives a crash and stays above zero', async (t) => {
  const hubbub = await startHubbub(config);
  t.after(() => hubbub.close());

  const added = await hubbub.send(counter, 'visits', 'add', { amount: 2 });
  assert.deepEqual(added, { status: 'applied', result: { total: 2 } });

  await hubbub.crash();
  await hubbub.restart();

  const refused = await hubbub.send(counter, 'visits', 'add', { amount: -3 });
  assert.equal(refused.error?.code, 'below_zero');
  assert.deepEqual(await hubbub.state(counter, 'visits'), { total: 2 });
  assert.deepEqual(await hubbub.published('counter:visits'), [{ kind: 'counter.changed', total: 2 }]);
});
