import { expect, test } from 'vitest';
import { ThreadLoad } from '../../ingress/admission/thread-load.ts';

const TAKING_MS = 0.15;
const REFUSING_MS = 0.04;

/** A thread on a made-up clock. A turn answers the writes that it is given, and tells how many it took. */
function newThread() {
  let now = 0;
  const load = new ThreadLoad(() => now);
  return {
    pass: (ms) => (now += ms),
    async turn(writeCount) {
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

/** Each turn meets what arrived during the one before. Gives the turns of the last second. */
async function offer(thread, perSecond, seconds) {
  const turns = [];
  for (let elapsedMs = 0, waitingCount = 10; elapsedMs < 1000 * seconds; ) {
    const turn = await thread.turn(waitingCount);
    waitingCount = Math.ceil((perSecond * turn.ms) / 1000);
    elapsedMs += turn.ms;
    if (elapsedMs > 1000 * (seconds - 1)) turns.push(turn);
  }
  return turns;
}

test('a burst of 10,000 writes is taken whole, also after a pause of the process', async () => {
  const thread = newThread();
  await thread.turn(1);
  thread.pass(30_000);
  for (const count of [2000, 8000]) expect((await thread.turn(count)).takenCount).toBe(count);
});

test('bursts with pauses between them are taken whole', async () => {
  const thread = newThread();
  for (let burst = 0; burst < 10; burst++) {
    expect((await thread.turn(5000)).takenCount).toBe(5000);
    thread.pass(300);
  }
});

test('clients that wait for their answers are not refused, though they keep the thread busy', async () => {
  const thread = newThread();
  for (let turn = 0; turn < 100; turn++) expect((await thread.turn(1000)).takenCount).toBe(1000);
});

test.each([10_000, 15_000, 20_000])('at %i writes a second, turns stay short and no time is wasted', async (rate) => {
  const turns = await offer(newThread(), rate, 20);
  const takeable = (1000 - rate * REFUSING_MS) / (TAKING_MS - REFUSING_MS);
  expect(Math.max(...turns.map(({ ms }) => ms))).toBeLessThan(100);
  expect(turns.reduce((sum, { takenCount }) => sum + takenCount, 0)).toBeGreaterThan(0.9 * takeable);
});

test('when the flood is over, a burst is taken whole again', async () => {
  const thread = newThread();
  await offer(thread, 15_000, 10);
  expect((await thread.turn(5000)).takenCount).toBeLessThan(1000);
  for (let turn = 0; turn < 25; turn++) {
    thread.pass(100);
    expect((await thread.turn(10)).takenCount).toBe(10);
  }
  expect((await thread.turn(5000)).takenCount).toBe(5000);
});
