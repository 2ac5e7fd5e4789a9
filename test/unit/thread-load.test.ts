import { expect, test } from 'vitest';
import { ThreadLoad } from '../../ingress/admission/thread-load.ts';

const TAKING_MS = 0.15;
const REFUSING_MS = 0.04;

/** A thread on a made-up clock. A round answers the writes that it is given, and tells how many it took. */
function newThread() {
  let now = 0;
  const load = new ThreadLoad(() => now);
  return {
    pass: (ms) => (now += ms),
    async round(writeCount) {
      const beganAt = now;
      let takenCount = 0;
      for (let index = 0; index < writeCount; index++) {
        const isTaken = load.mayTakeWrite();
        takenCount += Number(isTaken);
        now += isTaken ? TAKING_MS : REFUSING_MS;
      }
      await new Promise(setImmediate);
      return { takenCount, ms: now - beganAt };
    },
  };
}

/** Each round meets what arrived during the one before. Gives the rounds of the last second. */
async function offer(thread, perSecond, seconds) {
  const rounds = [];
  for (let elapsedMs = 0, waitingCount = 10; elapsedMs < 1000 * seconds; ) {
    const round = await thread.round(waitingCount);
    waitingCount = Math.ceil((perSecond * round.ms) / 1000);
    elapsedMs += round.ms;
    if (elapsedMs > 1000 * (seconds - 1)) rounds.push(round);
  }
  return rounds;
}

test('a burst of 10,000 writes is taken whole, also after a pause of the process', async () => {
  const thread = newThread();
  await thread.round(1);
  thread.pass(30_000);
  for (const count of [2000, 8000]) expect((await thread.round(count)).takenCount).toBe(count);
});

test('bursts with pauses between them are taken whole', async () => {
  const thread = newThread();
  for (let burst = 0; burst < 10; burst++) {
    expect((await thread.round(5000)).takenCount).toBe(5000);
    thread.pass(300);
  }
});

test('clients that wait for their answers are not refused, though they keep the thread busy', async () => {
  const thread = newThread();
  for (let round = 0; round < 100; round++) expect((await thread.round(1000)).takenCount).toBe(1000);
});

test.each([10_000, 15_000, 20_000])('at %i writes a second, rounds stay short and no time is wasted', async (rate) => {
  const rounds = await offer(newThread(), rate, 20);
  const takeable = (1000 - rate * REFUSING_MS) / (TAKING_MS - REFUSING_MS);
  expect(Math.max(...rounds.map(({ ms }) => ms))).toBeLessThan(100);
  expect(rounds.reduce((sum, { takenCount }) => sum + takenCount, 0)).toBeGreaterThan(0.9 * takeable);
});

test('when the flood is over, a burst is taken whole again', async () => {
  const thread = newThread();
  await offer(thread, 15_000, 10);
  expect((await thread.round(5000)).takenCount).toBeLessThan(1000);
  for (let round = 0; round < 25; round++) {
    thread.pass(100);
    expect((await thread.round(10)).takenCount).toBe(10);
  }
  expect((await thread.round(5000)).takenCount).toBe(5000);
});
