import { defineActor, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { expect, onTestFinished, test } from 'vitest';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const bell = defineActor({
  name: 'bell',
  state: () => ({ rung: [], ids: [] }),
  messages: {
    set: {
      schema: Type.Any(),
      handle: (context, { act = '', ...schedule }) => context.repeat('ring', schedule, 'ring', act),
    },
    stop: { schema: Type.Any(), handle: (context) => context.cancelRepeat('ring') },
    leave: { schema: Type.Any(), handle: (context) => context.destroy() },
    ring: {
      schema: Type.String(),
      handle(context, act) {
        if (act === 'throw') throw new Error('Cracked.');
        if (act === 'reject') context.reject('no', 'No.');
        if (act === 'stop') context.cancelRepeat('ring');
        context.state.rung.push(new Date(context.acceptedAt).toISOString().slice(5, 16));
        context.state.ids.push(context.newId());
      },
    },
  },
});

async function start(time) {
  const config = { partitions: 1, features: [{ name: 'bells', actors: [bell] }] };
  const hubbub = await startHubbub(config, { now: new Date(time), logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  return { hubbub, rung: async (key) => (await hubbub.state(bell, key))?.rung };
}

test.each([
  ['skipped', '2027-03-26T12:00Z', ['03-27T01:30', '03-28T01:00', '03-29T00:30']],
  ['repeated', '2027-10-29T12:00Z', ['10-30T00:30', '10-31T00:30', '11-01T01:30']],
])('a local time that is %s fires once that day', async (_, from, expected) => {
  const { hubbub, rung } = await start(from);
  await hubbub.send(bell, 'daily', 'set', { cron: '30 2 * * *', timeZone: 'Europe/Berlin' });
  await hubbub.advance(DAY + 11 * HOUR);
  await hubbub.send(bell, 'hourly', 'set', { cron: '0 * * * *', timeZone: 'Europe/Berlin' });
  await hubbub.advance(4 * HOUR);
  await hubbub.send(bell, 'hourly', 'stop', {});
  await hubbub.advance(DAY);
  expect(await rung('daily')).toEqual(expected);
  expect((await rung('hourly')).map((time) => time.slice(6))).toEqual(['00:00', '01:00', '02:00', '03:00']);
  expect(new Set((await hubbub.state(bell, 'hourly')).ids).size).toBe(4);
});

test('after an outage it fires once, or for each time with catchUp, and then keeps to its schedule', async () => {
  const { hubbub, rung } = await start('2027-01-01T12:00Z');
  await hubbub.send(bell, 'once', 'set', { cron: '0 0 * * *' });
  await hubbub.send(bell, 'each', 'set', { cron: '0 0 * * *', catchUp: true });
  await hubbub.crash();
  await hubbub.advance(3 * DAY);
  await hubbub.restart();
  await hubbub.advance(DAY);
  expect(await rung('once')).toEqual(['01-02T00:00', '01-05T00:00']);
  expect(await rung('each')).toEqual(['01-02T00:00', '01-03T00:00', '01-04T00:00', '01-05T00:00']);
});

test('it outlives a handler that throws or rejects, and ends when cancelled or deleted', async () => {
  const { hubbub, rung } = await start('2027-01-01T12:00Z');
  for (const act of ['throw', 'reject', 'stop']) {
    await hubbub.send(bell, 'a', 'set', { cron: '0 0 * * *', act });
    await hubbub.advance(DAY);
  }
  await hubbub.send(bell, 'b', 'set', { cron: '0 0 * * *' });
  await hubbub.send(bell, 'b', 'leave', {});
  await hubbub.advance(2 * DAY);
  expect((await hubbub.deadLetters()).map(({ code }) => code)).toEqual(['handler_threw', 'rejected']);
  expect([await rung('a'), await rung('b')]).toEqual([['01-04T00:00'], undefined]);
  expect(await hubbub.sql('select from hubbub.timers')).toEqual([]);
});

test('setting the same schedule just after its time, before it has fired, skips nothing', async () => {
  const { hubbub, rung } = await start('2027-01-01T12:00Z');
  await hubbub.send(bell, 'a', 'set', { cron: '0 0 * * *' });
  // A timer that waits behind a backlog is due later than its message says.
  await hubbub.sql('update hubbub.timers set due_at = due_at + 1000');
  await hubbub.advance(12 * HOUR + 1);
  await hubbub.send(bell, 'a', 'set', { cron: '0 0 * * *' });
  await hubbub.advance(HOUR);
  expect(await rung('a')).toEqual(['01-02T00:00']);
});

test('a wrong schedule is a dead letter that names the remedy', async () => {
  const { hubbub } = await start('2027-01-01T12:00Z');
  for (const [schedule, explanation] of [
    [{ cron: '61 * * * *' }, /minute: 61.*Give five fields/],
    [{ cron: '0 0 * * *', timeZone: 'Mars/Olympus' }, /Mars\/Olympus is not valid.*an IANA zone/],
    [{ cron: '0 0 31 2 *' }, /never comes/],
    [{ cron: '2028-01-01T00:00:00' }, /no cron expression/],
    [{ cron: '0 0 * * *', timezone: 'UTC' }, /"timezone" is not an option\. Use cron, timeZone/],
  ]) {
    expect((await hubbub.send(bell, 'a', 'set', schedule)).status).toBe('failed');
    expect((await hubbub.deadLetters()).at(-1).error).toMatch(explanation);
  }
});
