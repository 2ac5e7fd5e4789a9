import { startHubbub, type TestHubbub } from 'hubbub/testing';
import { beforeEach, expect, test } from 'vitest';
import config from './hubbub.config.ts';
import { poll } from './poll.ts';

const lunch = { question: 'Lunch?', options: ['Soup', 'Salad'], durationMs: 60_000 };
let hubbub: TestHubbub;
const vote = (as: string, option: number) => hubbub.send(poll, 'lunch', 'vote', { option }, { as });

beforeEach(async () => {
  hubbub = await startHubbub(config);
  await hubbub.send(poll, 'lunch', 'open', lunch);
  return () => hubbub.close();
});

test('each user has one vote, and may move it', async () => {
  await Promise.all([vote('ann', 0), vote('ann', 0), vote('bob', 0), vote('bob', 1)]);
  expect((await vote('cat', 2)).error?.code).toBe('no_such_option');
  expect((await hubbub.get('/v1/polls/lunch')).body.counts).toEqual([1, 1]);
});

test('the poll closes on time, and says so once', async () => {
  await hubbub.advance(59_999);
  expect((await vote('ann', 1)).status).toBe('applied');
  await hubbub.advance(1);
  expect((await vote('bob', 0)).error?.code).toBe('not_open');
  expect(await hubbub.published('poll:lunch')).toEqual([
    { kind: 'poll.counted', counts: [0, 1] },
    { kind: 'poll.closed', counts: [0, 1] },
  ]);
});

test('after an outage, the poll counts the votes that were accepted in time and then closes', async () => {
  await hubbub.accept(poll, 'lunch', 'vote', { option: 0 }, { as: 'ann' });
  await hubbub.crash();
  await hubbub.advance(3_600_000);
  await hubbub.restart();
  expect(await hubbub.state(poll, 'lunch')).toMatchObject({ isOpen: false, counts: [1, 0] });
});

test('nobody can close a poll early or replace it', async () => {
  expect((await hubbub.post('/v1/actors/poll/lunch/close', {}, { as: 'ann' })).status).toBe(403);
  const { outcome } = await hubbub.post('/v1/actors/poll/lunch/open', lunch, { as: 'ann' });
  expect(outcome?.error?.code).toBe('poll_exists');
});
