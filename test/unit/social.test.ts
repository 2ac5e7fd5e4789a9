import { expect, test } from 'vitest';
import { BLOCK_LENGTH, emptyHistogram, estimate, hashOf, placeOf } from '../../features/social/hyperloglog.ts';

test('the estimate of viewers stays within 2% from 200 to a million', () => {
  const registers = new Uint8Array(2 ** 16);
  const histogram = emptyHistogram();
  let worstError = 0;
  for (let count = 1; count <= 1_000_000; count++) {
    const { block, offset, rank } = placeOf(hashOf(`user-${count}`));
    const register = block * BLOCK_LENGTH + offset;
    if (rank > registers[register]) {
      histogram[registers[register]]--;
      histogram[rank]++;
      registers[register] = rank;
    }
    if (count % 200 === 0) worstError = Math.max(worstError, Math.abs(estimate(histogram) / count - 1));
  }
  expect(worstError).toBeLessThan(0.02);
});

test('the hash of a viewer is the one that stored sketches were made with', () => {
  expect(hashOf('abc')).toBe(0xba7816bf8f01);
});
