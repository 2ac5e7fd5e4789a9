import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { cellFrom, EntryCache } from '../../processor/commits/entry-cache.ts';
import { packEntry } from '../../store/entries.ts';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
const heapUsed = () => collect() ?? process.memoryUsage().heapUsed;
const many = (make) => Array.from({ length: 500 }, (_, index) => make(index));

test.each([
  ['pairs', many((index) => [index, 1])],
  ['fractions', many((index) => ({ t: index + 0.5, v: 0.5 }))],
  ['empty objects', many(() => ({}))],
  ['short texts', many((index) => `字${index}`)],
])('a full cache of %s takes about the memory that it was given', (_, value) => {
  const maxBytes = 8 * 2 ** 20;
  const before = heapUsed();
  const cache = new EntryCache(maxBytes);
  for (let index = 0; index < 1500; index++) cache.set(`a/${index}`, '$state', cellFrom(packEntry(1, value)));
  expect(heapUsed() - before).toBeLessThan(1.5 * maxBytes);
  expect(cache.get('a/1499', '$state')?.value).toEqual(value);
});
