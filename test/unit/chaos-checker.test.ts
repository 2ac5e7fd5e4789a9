import { expect, test } from 'vitest';
import { compare, compareLines } from '../../loadtest/chaos/checker.ts';
import { extend } from '../../loadtest/chaos/runs.ts';

test.each([
  [[1, 2, 3, 4], {}, []],
  [[1, 2, 3], {}, ['lost']],
  [[1, 3, 4], {}, ['lost']],
  [[1, 2, 2, 3, 4], {}, ['applied twice']],
  [[1, 3, 2, 4], {}, ['out of order']],
  [[1, 2, 3, 4, 5], {}, ['never sent']],
  [[1, 2, 0, 3, 4], {}, ['never sent']],
  [[3, 1, 4, 2], { isOrdered: false }, []],
  [[3, 1, 4, 2, 3], { isOrdered: false }, ['applied twice']],
  [[1, 3, 4], { unanswered: new Set([2]) }, []],
  [[1, 3, 4, 2], { unanswered: new Set([2]) }, []],
  [[1, 2, 3, 4, 2], { unanswered: new Set([2]) }, ['applied twice']],
  [[2, 1, 3, 4], { unanswered: new Set([2]) }, ['out of order']],
])('of four numbers sent, %j applied with %o is %j', (applied, sent, kinds) => {
  const violations = compare({ writer: 'ann', sentCount: 4, isOrdered: true, ...sent }, applied.reduce(extend, []));
  expect(violations.map(({ kind }) => kind)).toEqual(kinds);
});

test('lines may come in any order, but each as often as expected', () => {
  expect(compareLines('wrong state', 'list', ['a', 'b'], ['b', 'a'])).toEqual([]);
  expect(compareLines('wrong state', 'list', ['a', 'b'], ['a', 'a']).map(({ detail }) => detail)).toEqual([
    'list: unexpected a',
    'list: missing b',
  ]);
});
