import { expect, test } from 'vitest';
import { quantileMs } from '../../operations/admin/activity.ts';
import { SECONDS } from '../../platform/telemetry/metrics.ts';

const cumulative = (seconds) => [...SECONDS, Infinity].map((bound) => seconds.filter((each) => each <= bound).length);

test('a quantile lies on a straight line through its bucket', () => {
  const counts = cumulative([...Array(90).fill(0.02), ...Array(10).fill(0.7)]);
  expect([0.45, 0.99].map((share) => quantileMs(share, counts))).toEqual([17.5, 950]);
});

test('there is none without observations, and none past the last bound', () => {
  expect(quantileMs(0.5, cumulative([]))).toBeNull();
  expect(quantileMs(0.5, cumulative([3600]))).toBe(60_000);
});
