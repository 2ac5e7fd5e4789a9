import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FEWEST_CONNECTIONS, shareConnections } from '../../platform/database/connection-budget.ts';

test('every pool gets a connection, and together they leave two of the limit for the lock and the sweeper', () => {
  const workerCounts = fc.array(fc.integer({ min: 1, max: 64 }), { maxLength: 2 });
  const property = fc.property(fc.integer({ min: FEWEST_CONNECTIONS, max: 200 }), workerCounts, (limit, counts) => {
    const { main, admin, worker, maxWorkers } = shareConnections(limit, counts);
    const workerCount = counts.reduce((sum, count) => sum + Math.min(count, maxWorkers), 0);
    expect(Math.min(main - 1, admin, worker, maxWorkers)).toBeGreaterThanOrEqual(1);
    expect(main + admin + worker * workerCount).toBeLessThanOrEqual(limit - 2);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('with room, each pool gets what it wants', () => {
  expect(shareConnections(70, [4, 4])).toMatchObject({ main: 16, admin: 4, worker: 6 });
});
