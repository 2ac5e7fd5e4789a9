import { performance } from 'node:perf_hooks';

const WINDOW_MS = 200;
const RELAXED_USE = 0.55;
const STRAINED_USE = 0.75;

let last = performance.eventLoopUtilization();
let measuredAt = performance.now();
let level = 0;

/**
 * From 0 while this thread has time to spare, to 1 when it has little. A batch has a fixed cost, so a strained node
 * trades some delay for fewer of them.
 */
export function strain(): number {
  const now = performance.now();
  if (now - measuredAt < WINDOW_MS) return level;
  const latest = performance.eventLoopUtilization();
  const { utilization } = performance.eventLoopUtilization(latest, last);
  [last, measuredAt] = [latest, now];
  // It is NaN until the event loop has started.
  level = utilization > RELAXED_USE ? Math.min(1, (utilization - RELAXED_USE) / (STRAINED_USE - RELAXED_USE)) : 0;
  return level;
}
