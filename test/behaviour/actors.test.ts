import { describe, expect, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { useWorkshop } from '../support/workshop.ts';

const { hubbub, ask, post, state, notes, expectNotes, sql } = useWorkshop({
  handlerTimeoutMs: 5000,
  workerHeapMegabytes: 128,
});
const rowsOf = async (table, actor) =>
  (await sql(`select count(*) from hubbub.${table} where actor = $1`, actor))[0].count;

describe('messages between actors', () => {
  test('arrive once and in order from each sender, through a kill -9', async () => {
    const to = unique();
    const senders = upTo(6).map(() => unique());
    const texts = (sender, round) => upTo(20).map((index) => `${sender} ${round * 20 + index}`);
    const forward = (round) =>
      Promise.all(senders.map((sender) => post('ledger', sender, 'forward', { to, texts: texts(sender, round) })));
    for (const round of upTo(5)) await forward(round);
    await hubbub.restart('SIGKILL');
    await forward(5);
    await eventually(async () => expect((await notes('ledger', to)).length).toBeGreaterThanOrEqual(720), 40_000);
    await eventually(async () => expect(await sql('select from hubbub.mail')).toEqual([]));
    const received = await notes('ledger', to);
    for (const sender of senders) {
      expect(received.filter((text) => text.startsWith(sender))).toEqual(
        upTo(6).flatMap((round) => texts(sender, round)),
      );
    }
  }, 120_000);
});

describe('timers', () => {
  test('fire in the order of their times, and can be moved or cancelled', async () => {
    const key = unique();
    for (const name of ['moved', 'cancelled']) await ask('ledger', key, 'remind', { name, inMs: 600_000 });
    expect(await rowsOf('timers', `ledger/${key}`)).toBe(2);
    await ask('ledger', key, 'remind', { name: 'cancelled' });
    await ask('ledger', key, 'remind', { name: 'first', inMs: 100 });
    await ask('ledger', key, 'remind', { name: 'moved', inMs: 300 });
    await expectNotes('ledger', key, ['first@100', 'moved@300']);
    expect(await rowsOf('timers', `ledger/${key}`)).toBe(0);
  });

  test('that fall due during an outage fire once after it', async () => {
    const key = unique();
    await ask('ledger', key, 'remind', { name: 'late', inMs: 1000 });
    await Promise.all(hubbub.nodes.map((node) => node.stop('SIGKILL')));
    const dueAt = Date.now() + 1000;
    await eventually(() => expect(Date.now()).toBeGreaterThan(dueAt));
    await hubbub.restart();
    await expectNotes('ledger', key, ['late@1000']);
    expect(await rowsOf('timers', `ledger/${key}`)).toBe(0);
  }, 120_000);

  test('wait in the database: more than the worker could hold do not keep a due one from firing', async () => {
    await sql(
      `insert into hubbub.timers select 'ledger/waiting-' || n, 'far', n % 16, 4e12, repeat('x', 200)::bytea from generate_series(1, 100000) n`,
    );
    const key = unique();
    await ask('ledger', key, 'remind', { name: 'near', inMs: 1 });
    await expectNotes('ledger', key, ['near@1']);
    expect(await sql(`select count(*) from hubbub.timers where name = 'far'`)).toEqual([{ count: 100_000 }]);
  });
});

describe('a message that misbehaves', () => {
  test.each([
    ['throw', 'handler_threw', 'as asked'],
    ['store a Map', 'handler_threw', 'Actor "ledger": state.index must be plain data, not Map. Store only'],
    ['hang', 'handler_hung', 'more than 5000 ms'],
    ['exit', 'worker_died', 'died'],
    ['fill memory', expect.stringMatching(/worker_died|handler_hung/), ''],
  ])('becomes a dead letter and harms no neighbour: %s', async (how, code, error) => {
    const key = unique();
    const traceId = unique().slice(2).padEnd(32, 'a');
    await post('ledger', key, 'note', { text: 'before' });
    const { eventId } = (
      await post('ledger', key, 'misbehave', { how }, { headers: { traceparent: `00-${traceId}-00f067aa0ba902b7-01` } })
    ).body;
    await post('ledger', key, 'note', { text: 'after' });
    await expectNotes('ledger', key, ['before', 'after']);

    const outcome = (await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body;
    expect(outcome).toMatchObject({ status: 'failed', error: { code } });
    expect(JSON.stringify(outcome)).not.toContain('as asked');
    const letters = await sql(
      'select code, error, stack, message, trace_id from hubbub.dead_letters where actor_key = $1',
      key,
    );
    expect(letters).toMatchObject([
      { code, error: expect.stringContaining(error), message: 'misbehave', trace_id: traceId },
    ]);
    if (how === 'throw') {
      expect(letters[0].stack).toContain('workshop.ts');
      await eventually(() =>
        expect(hubbub.nodes.map(({ output }) => output).join('')).toContain(`"traceId":"${traceId}"`),
      );
    }
  });
});

test('messages that together would fill the worker all apply, in smaller batches', async () => {
  const outcomes = await Promise.all(upTo(60).map(() => ask('ledger', 'bloated', 'bloat')));
  expect(outcomes.filter(({ status }) => status !== 'applied')).toEqual([]);
});

describe('deleting an actor', () => {
  test('removes its entries, timers and projected rows, and later messages meet a new actor', async () => {
    const key = unique();
    const names = upTo(9000).map((index) => `n${index}`);
    for (const part of upTo(3))
      await ask('ledger', key, 'add', { names: names.slice(part * 3000, part * 3000 + 3000), amount: 1 });
    await ask('ledger', key, 'note', { text: 'old' });
    await ask('ledger', key, 'remind', { name: 'never', inMs: 600_000 });
    await post('ledger', key, 'erase');
    await post('ledger', key, 'note', { text: 'new' });
    await ask('ledger', key, 'add', { names: ['n8999'], amount: 5 });

    expect(await notes('ledger', key)).toEqual(['new']);
    await eventually(async () => {
      expect(await sql('select name, amount from amounts where ledger = $1', key)).toEqual([
        { name: 'n8999', amount: 5 },
      ]);
      expect([await rowsOf('entries', `ledger/${key}`), await rowsOf('timers', `ledger/${key}`)]).toEqual([2, 0]);
    });
    expect(await sql(`select name from totals where name ~ '^n\\d+$'`)).toEqual([{ name: 'n8999' }]);
  });

  test('happens by itself after an idle time', async () => {
    const key = unique();
    expect((await ask('fleeting', key, 'visit')).result).toBe(1);
    await eventually(async () =>
      expect([await state('fleeting', key), await rowsOf('entries', `fleeting/${key}`)]).toEqual([null, 0]),
    );
    expect((await ask('fleeting', key, 'visit')).result).toBe(1);
  });

  test('is not needed for one that never stored anything', async () => {
    const key = unique();
    await ask('ledger', key, 'forward', { to: unique(), texts: ['a'] });
    await ask('ledger', key, 'add', { names: ['a'], amount: -1 });
    expect(await rowsOf('entries', `ledger/${key}`)).toBe(0);
  });
});

test('outcomes, frames, changes and the table log are cleaned up, outcomes by the age of the installation', async () => {
  const key = unique();
  const events = [await ask('ledger', key, 'note', { text: 'a' }), await ask('ledger', key, 'note', { text: 'b' })];
  const age = ({ eventId }, hours) =>
    sql('update hubbub.outcomes set hour = hour - $2 where id = $1::uuid', eventId.slice(0, 32), hours);
  await age(events[0], 25);
  await age(events[1], 28);
  const remaining = () =>
    sql(
      'select id from hubbub.outcomes where id = any($1::uuid[])',
      events.map(({ eventId }) => eventId.slice(0, 32)),
    );
  await eventually(async () =>
    expect((await remaining()).map(({ id }) => id.replaceAll('-', ''))).toEqual([events[0].eventId.slice(0, 32)]),
  );
  const outcomeOf = async ({ eventId }) => (await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body;
  await eventually(async () =>
    expect(await outcomeOf(events[1])).toMatchObject({ status: 410, code: 'outcome_expired' }),
  );
  expect((await outcomeOf(events[0])).status).toBe('applied');
  await eventually(async () => expect(await sql('select from hubbub.changes')).toEqual([]));
  await eventually(async () => expect((await sql('select count(*) from hubbub.log'))[0].count).toBeLessThanOrEqual(16));

  await sql(`insert into hubbub.frames values ('public:old', 1, 1, 1, '[]')`);
  await hubbub.restart('SIGTERM');
  await eventually(async () => expect(await sql(`select from hubbub.frames where channel = 'public:old'`)).toEqual([]));
}, 120_000);
