import { expect, onTestFinished, test, vi } from 'vitest';
import { Batcher } from '../../platform/batcher.ts';
import { gatherMs } from '../../platform/gather.ts';

test('a batch with enough items starts at once, even while the batcher is gathering, but never beside another', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const calls = [];
  let finish: () => void;
  const batcher = new Batcher({ maxWeight: 100, maxWaiting: 5, enoughCount: 3, longestGatherMs: 600_000 }, (items) => {
    calls.push(items.join(''));
    return new Promise((resolve) => (finish = () => resolve(items)));
  });
  const add = (letters) => Promise.all([...letters].map((letter) => batcher.add(letter)));
  const callsAfterTurn = () => new Promise(setImmediate).then(() => calls);

  const first = add('abcdefg');
  expect(calls).toEqual(['abc']);
  expect(await callsAfterTurn()).toEqual(['abc']);
  finish();
  expect(await callsAfterTurn()).toEqual(['abc', 'defg']);
  finish();
  expect(await first).toEqual([...'abcdefg']);

  void add('hi');
  expect(await callsAfterTurn()).toHaveLength(2);
  void add('j');
  expect(await callsAfterTurn()).toEqual(['abc', 'defg', 'hij']);
});

test('gathering grows with the last batch, from none to the longest', () => {
  expect([0, 1, 9, 33, 4000].map((itemCount) => gatherMs(itemCount, 100))).toEqual([0, 0, 25, 100, 100]);
});
