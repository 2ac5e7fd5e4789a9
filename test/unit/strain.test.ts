import { expect, test, vi } from 'vitest';
import { strain } from '../../platform/strain.ts';

test('strain is 1 while the thread works without a break, and falls to 0 when it rests', async () => {
  await new Promise(setImmediate);
  const giveUpAt = performance.now() + 10_000;
  while (strain() < 1 && performance.now() < giveUpAt);
  expect(strain()).toBe(1);
  await vi.waitFor(() => expect(strain()).toBe(0), 10_000);
});
