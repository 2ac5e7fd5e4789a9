import { expect, test } from 'vitest';
import { DatabaseClock } from '../../platform/database/database-clock.ts';
import { recordingLogger } from '../support/databases.ts';

const HOUR_MS = 3_600_000;

async function newClock() {
  const world = { uptime: 0, aheadMs: 0, stallMs: 0, sleptMs: 0 };
  const startedAt = Date.now();
  const { lines, logger } = recordingLogger();
  async function query() {
    const time = startedAt + world.uptime + world.aheadMs;
    world.uptime += world.stallMs;
    return [{ time }];
  }
  const clock = new DatabaseClock(
    { query },
    logger,
    () => world.uptime,
    () => world.sleptMs,
  );
  await clock.read();
  /** How far ahead of the true time the clock is after this change. */
  async function errorAfter(change, passedMs = 0) {
    Object.assign(world, change, { uptime: world.uptime + passedMs });
    await clock.read();
    return clock.now() - startedAt - world.uptime;
  }
  return { errorAfter, lines };
}

test('a leap ahead is logged, and believed only once it has lasted', async () => {
  const { errorAfter, lines } = await newClock();
  expect(await errorAfter({ aheadMs: 48 * HOUR_MS })).toBe(0);
  expect(lines).toMatchObject([{ msg: expect.stringContaining('jumped ahead'), jumpSeconds: 48 * 3600 }]);
  expect(await errorAfter({ aheadMs: 0 }, 200_000)).toBe(0);
  expect(await errorAfter({ aheadMs: HOUR_MS }, 200_000)).toBe(0);
  expect(await errorAfter({}, 300_000)).toBe(HOUR_MS);
});

test('the hours that the machine was suspended are no leap', async () => {
  const { errorAfter } = await newClock();
  expect(await errorAfter({ aheadMs: 8 * HOUR_MS, sleptMs: 8 * HOUR_MS })).toBe(8 * HOUR_MS);
  expect(await errorAfter({ aheadMs: 9 * HOUR_MS })).toBe(8 * HOUR_MS);
});

test('a step back, its correction and drift are followed at once, and a slow answer moves nothing', async () => {
  const { errorAfter } = await newClock();
  expect(await errorAfter({ aheadMs: -HOUR_MS })).toBe(-HOUR_MS);
  expect(await errorAfter({ aheadMs: 0 })).toBe(0);
  expect(await errorAfter({ aheadMs: 40 })).toBe(40);
  expect(await errorAfter({ stallMs: 20_000 })).toBe(40);
});
