import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { collection, defineActor, defineEffect, defineFeature, defineProjection, FinalError, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ledger, workshop } from '../fixtures/workshop.ts';

const lookUp = defineEffect({ timeoutMs: 5000, retries: 2, concurrency: 2, run: async (text) => `real ${text}` });
const Text = Type.Object({ text: Type.String() });
const clerk = defineActor({
  name: 'clerk',
  state: () => ({ notes: [] }),
  messages: {
    ask: { schema: Text, handle: (context, { text }) => context.start('lookUp', text, { hold: true }) },
    note: { schema: Text, handle: (context, { text }) => context.state.notes.push(text) },
    tick: {
      schema: Type.Object({ everyMs: Type.Integer() }),
      handle(context, { everyMs }) {
        context.send(ledger, 'ticks', 'note', { text: `${context.key}@${context.now}` });
        context.setTimer('tick', context.now + everyMs, 'tick', { everyMs });
      },
    },
  },
  effects: {
    lookUp: {
      call: lookUp,
      done: (context, result) => context.state.notes.push(result),
      failed: (context, { timedOut }) => context.state.notes.push(timedOut ? 'timed out' : 'failed'),
    },
  },
});
const office = { features: [workshop, defineFeature({ name: 'office', actors: [clerk] })] };

async function start(config = office, options = {}) {
  const hubbub = await startHubbub(config, { logLevel: 'silent', ...options });
  onTestFinished(() => hubbub.close());
  return hubbub;
}

describe('messages and reads', () => {
  test('a send gives its outcome once state, rows, pages and channels show it', async () => {
    const hubbub = await start();
    for (const total of [5, 10, 15]) {
      expect(await hubbub.send(ledger, 'a', 'add', { names: ['tea'], amount: 5 })).toEqual({ status: 'applied' });
      expect((await hubbub.get('/totals/tea')).body.total).toBe(total);
    }
    expect((await hubbub.send(ledger, 'a', 'add', { names: ['tea'], amount: -16 })).error.code).toBe('overdrawn');
    expect(await hubbub.entry(ledger.collections.amounts, 'a', 'tea')).toBe(15);
    expect(await hubbub.entries(ledger.collections.amounts, 'a')).toEqual({ tea: 15 });
    expect(await hubbub.sql('select total from totals')).toEqual([{ total: 15 }]);
    expect(await hubbub.published('total:tea')).toHaveLength(3);
    expect(await hubbub.metrics()).toContain('hubbub_messages_total{actor="ledger",status="applied"} 3');
  });

  test('each installation starts empty, and two can run together', async () => {
    const [one, other] = [await start(), await start()];
    await one.send(ledger, 'a', 'note', { text: 'hello' });
    expect(await one.sql('select * from totals')).toEqual([]);
    expect(await one.state(ledger, 'a')).toEqual({ notes: ['hello'] });
    expect(await other.state(ledger, 'a')).toBeUndefined();
  });

  test('sends made together keep their order', async () => {
    const hubbub = await start();
    const texts = Array.from({ length: 300 }, (_, index) => String(index));
    const outcomes = await Promise.all(texts.map((text) => hubbub.send(ledger, 'a', 'note', { text })));
    expect(outcomes.map(({ result }) => String(result.count - 1))).toEqual(texts);
  });

  test('requests meet tokens, roles, checks and channel rules', async () => {
    const hubbub = await start();
    const audit = (as) => hubbub.post('/v1/actors/ledger/a/audit', {}, { as });
    expect((await audit(undefined)).status).toBe(401);
    expect((await audit('ann')).status).toBe(403);
    expect((await audit({ id: 'banned', roles: ['admin'] })).status).toBe(403);
    await hubbub.advance(7_200_000);
    expect(await audit({ id: 'ann', roles: ['admin'] })).toMatchObject({
      status: 202,
      outcome: { result: { id: 'ann' } },
    });
    expect(await hubbub.maySubscribe('private:ann', { as: 'ann' })).toBe(true);
    expect(await hubbub.maySubscribe('private:ann', { as: { id: 'ann', claims: { muted: true } } })).toBe(false);
    expect(await hubbub.maySubscribe('unruled:ann')).toBe(false);
  });

  test('published events outlast the history of their channel', async () => {
    const hubbub = await start({ ...office, channelHistory: 1 });
    for (const text of 'abc') await hubbub.send(ledger, 'a', 'announce', { channel: 'public:x', kind: 'said', text });
    expect((await hubbub.published('public:x')).map(({ text }) => text)).toEqual(['a', 'b', 'c']);
  });

  test('a throw is a dead letter, and a payload that misses its schema is refused', async () => {
    const hubbub = await start();
    expect((await hubbub.send(ledger, 'a', 'misbehave', { how: 'throw' })).status).toBe('failed');
    expect(await hubbub.deadLetters()).toMatchObject([{ actor: 'ledger', key: 'a', error: 'as asked' }]);
    await expect(hubbub.send(ledger, 'a', 'note', { text: 1 })).rejects.toThrow('payload.text');
  });
});

test('advance fires timers at their own times, also those that timers set', async () => {
  const hubbub = await start(office, { now: 0 });
  await hubbub.send(clerk, 'slow', 'tick', { everyMs: 700 });
  await hubbub.send(clerk, 'fast', 'tick', { everyMs: 300 });
  await hubbub.advance(1400);
  const { notes } = await hubbub.state(ledger, 'ticks');
  expect(notes.slice(2)).toEqual(['fast@300', 'fast@600', 'slow@700', 'fast@900', 'fast@1200', 'slow@1400']);
  expect(hubbub.now).toBe(1400);
});

describe('effects', () => {
  test('one without a stub fails the test, unless it may run for real', async () => {
    const hubbub = await start();
    await expect(hubbub.send(clerk, 'a', 'ask', { text: 'x' })).rejects.toThrow(
      'clerk.lookUp was called, and has no stub',
    );
    hubbub.runForReal(lookUp);
    await hubbub.advance(1000);
    expect(await hubbub.state(clerk, 'a')).toEqual({ notes: ['real x'] });
    expect(() => hubbub.stub('clerk.lookup')).toThrow('clerk.lookUp');
  });

  test('retries wait for the clock and keep their key', async () => {
    const hubbub = await start();
    const { calls } = hubbub.stub(lookUp, (text, { attempt }) => {
      if (attempt < 3) throw new Error('busy');
      return `found ${text}`;
    });
    await hubbub.send(clerk, 'a', 'ask', { text: 'x' });
    expect(calls).toHaveLength(1);
    await hubbub.advance(750);
    expect(calls.map(({ key }) => key)).toEqual([calls[0].key, calls[0].key, calls[0].key]);
    expect(await hubbub.state(clerk, 'a')).toEqual({ notes: ['found x'] });
  });

  test('a call waits for the test, within its concurrency, and holds later messages', async () => {
    const hubbub = await start();
    const { calls } = hubbub.stub(lookUp);
    for (const key of 'abc') await hubbub.send(clerk, key, 'ask', { text: key });
    expect(await hubbub.send(clerk, 'a', 'note', { text: 'later' })).toEqual({ status: 'pending' });
    expect(calls.map(({ input }) => input)).toEqual(['a', 'b']);
    calls[0].resolve('answer');
    calls[1].reject(new FinalError('no'));
    await hubbub.settle();
    expect(await hubbub.state(clerk, 'a')).toEqual({ notes: ['answer', 'later'] });
    expect(await hubbub.state(clerk, 'b')).toEqual({ notes: ['failed'] });
    await hubbub.advance(14_999);
    expect(await hubbub.state(clerk, 'c')).toBeUndefined();
    await hubbub.advance(1000);
    expect(await hubbub.state(clerk, 'c')).toEqual({ notes: ['timed out'] });
  });

  test('an answer that never comes is named', async () => {
    const hubbub = await start(office, { settleTimeoutMs: 3000 });
    hubbub.stub(lookUp, () => new Promise(() => {}));
    await expect(hubbub.send(clerk, 'a', 'ask', { text: 'x' })).rejects.toThrow('still calls of clerk.lookUp');
  });

  test('a webhook is stubbed by its name', async () => {
    const webhook = { name: 'crm', url: 'http://127.0.0.1:1/', secret: `whsec_${'a'.repeat(32)}`, kinds: ['said'] };
    const hubbub = await start({ ...office, webhooks: [webhook] });
    const { calls } = hubbub.stubWebhook('crm', () => {});
    await hubbub.send(ledger, 'a', 'announce', { channel: 'public:x', kind: 'said', text: 'hi' });
    expect(calls.map(({ input }) => JSON.parse(input).data.event)).toEqual([{ kind: 'said', text: 'hi' }]);
  });
});

describe('crashes', () => {
  test('an accepted event is applied once, after the restart', async () => {
    const hubbub = await start();
    const accepted = await hubbub.accept(ledger, 'a', 'forward', { to: 'b', texts: ['once'] });
    await hubbub.crash();
    expect(await hubbub.state(ledger, 'b')).toBeUndefined();
    await expect(hubbub.settle()).rejects.toThrow('restart()');
    await hubbub.restart();
    expect(await accepted.outcome()).toEqual({ status: 'applied' });
    expect(await hubbub.state(ledger, 'b')).toEqual({ notes: ['once'] });
  });

  test('the answer to a lost call does not count, and the call is made again under its key', async () => {
    const hubbub = await start();
    const { calls } = hubbub.stub(lookUp);
    await hubbub.send(clerk, 'a', 'ask', { text: 'x' });
    await hubbub.restart();
    calls[0].resolve('from the dead');
    await hubbub.settle();
    calls[1].resolve('second');
    await hubbub.settle();
    expect(calls.map(({ key }) => key)).toEqual([calls[0].key, calls[0].key]);
    expect(await hubbub.state(clerk, 'a')).toEqual({ notes: ['second'] });
  });

  test('a transaction of the old engine cannot commit', async () => {
    const nodes = [];
    const hubbub = await start({ features: [{ name: 'spy', start: (node) => void nodes.push(node) }] });
    let crashing: Promise<void>;
    const late = nodes[0].db.transaction(async (tx) => {
      await tx.query('create table late ()');
      crashing = hubbub.crash();
    });
    await expect(late).rejects.toThrow();
    await crashing;
    expect(await hubbub.sql("select to_regclass('late') as late")).toEqual([{ late: null }]);
  });

  test('a timer that fell due during an outage fires once, late', async () => {
    const hubbub = await start(office, { now: 0 });
    await hubbub.send(clerk, 'a', 'tick', { everyMs: 100 });
    await hubbub.crash();
    await hubbub.advance(1000);
    await hubbub.restart();
    expect(await hubbub.state(ledger, 'ticks')).toEqual({ notes: ['a@0', 'a@1000'] });
  });
});

describe('new releases', () => {
  function release(version, column, projectionVersion = version) {
    const meter = defineActor({
      name: 'meter',
      version,
      upgrades: version === 2 ? { 2: { collections: { readings: (metres) => metres * 100 } } } : {},
      collections: { readings: collection() },
      messages: { read: { schema: Text, handle: (context, { text }) => context.entries.readings.set(text, 2) } },
    });
    const readings = defineProjection({
      name: 'readings',
      version: projectionVersion,
      tables: 'create table readings (name text primary key, length int)',
      sources: { readings: meter.collections.readings },
      apply(changes, out) {
        for (const { key, after } of changes.readings) out.upsert('readings', { name: key }, { [column]: after });
      },
    });
    return { meter, config: { features: [{ name: 'meters', actors: [meter], projections: [readings] }] } };
  }

  test('values are upgraded and the projection is rebuilt', async () => {
    const [old, next] = [release(1, 'length'), release(2, 'length')];
    const hubbub = await start(old.config);
    await hubbub.send(old.meter, 'a', 'read', { text: 'door' });
    await hubbub.restart(next.config);
    expect(await hubbub.entries(next.meter.collections.readings, 'a')).toEqual({ door: 200 });
    expect(await hubbub.sql('select * from readings')).toEqual([{ name: 'door', length: 200 }]);
  });

  test('a broken projection fails the test with its reason, until a release mends it', async () => {
    const broken = release(1, 'lenght');
    const hubbub = await start(broken.config);
    await expect(hubbub.send(broken.meter, 'a', 'read', { text: 'door' })).rejects.toThrow(
      /"readings" fails: .*lenght/,
    );
    await hubbub.restart(release(1, 'length').config);
    expect(await hubbub.sql('select length from readings')).toEqual([{ length: 2 }]);
  });
});

test('the process exits after close, with no test runner', async () => {
  const script = `import { startHubbub } from 'hubbub/testing';
    const hubbub = await startHubbub();
    console.log((await hubbub.get('/healthz')).status);
    await hubbub.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    timeout: 55_000,
  });
  expect(stdout).toBe('200\n');
});
