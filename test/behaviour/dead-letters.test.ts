import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { encode } from '@msgpack/msgpack';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { eventually, unique } from '../support/hubbub.ts';
import { MAIN, SECRET } from '../support/node.ts';
import { useOperator } from '../support/operator.ts';
import { gate, startService } from '../support/workshop.ts';

/** By text, what the refusal waits for. */
const refused = new Map();
const textOf = (body) => body.text ?? body.data.event.text;
const service = await startService(async ({ path, body }) => {
  await refused.get(textOf(body));
  return refused.has(textOf(body)) ? [path === '/hook' ? 410 : 400] : [200, textOf(body)];
});
afterAll(service.close);
const callsWith = (text) => service.calls.filter(({ body }) => textOf(body) === text);

const secret = `whsec_${btoa('a webhook secret of thirty-two b')}`;
const webhooks = [{ name: 'relay', url: `${service.url}/hook`, secret, kinds: ['shout'] }];
const { hubbub, ask, sql, admin, call, walk, command, commandJson, expectNotes } = useOperator(
  { webhooks },
  { SERVICE_URL: service.url },
);
const lettersOf = (key) => walk(`dead-letters?key=${key}`);
const expectLetters = (key, count) => eventually(async () => expect(await lettersOf(key)).toHaveLength(count));

/** Dead letters that the engine keeps as raw bytes, as older code does with an envelope that it cannot read. */
const plantRaw = (records) =>
  sql(
    `insert into hubbub.dead_letters (partition, failed_at, code, error, raw)
     select 0, 0, 'undecodable', 'planted', decode(hex, 'hex') from unnest($1::text[]) as given(hex) returning id::text`,
    records.map((bytes) => Buffer.from(bytes).toString('hex')),
  );
const note = (key, text) =>
  encode({ v: 1, id: randomUUID(), actor: 'ledger', key, message: 'note', payload: { text } });

test('an event is followed to its dead letter, and a redrive turns its outcome from failed to applied', async () => {
  const key = unique();
  const traceId = randomUUID().replaceAll('-', '');
  const headers = { traceparent: `00-${traceId}-00f067aa0ba902b7-01` };
  const { eventId, status } = await ask('ledger', key, 'misbehave', { how: 'unless forgiven' }, { headers });
  expect(status).toBe('failed');
  const followed = await commandJson('event', eventId);
  expect(followed).toMatchObject({ status: 'failed', traceId, deadLetter: { code: 'handler_threw', key } });
  expect(await commandJson('dead-letters', 'show', followed.deadLetter.id)).toMatchObject({
    error: 'as asked',
    stack: expect.stringContaining('workshop.ts'),
    traceId,
    delivery: { kind: 'event', message: 'misbehave', payload: { how: 'unless forgiven' }, callerId: 'ann' },
    raw: null,
  });

  await ask('ledger', key, 'note', { text: 'forgiven' });
  expect(await command('dead-letters', 'redrive', followed.deadLetter.id)).toMatchObject({
    code: 0,
    stdout: 'redriven  1\n',
  });
  await eventually(async () =>
    expect((await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body).toMatchObject({
      status: 'applied',
      result: 'mended',
    }),
  );
  expect(await admin(`events/${followed.id}`)).toMatchObject({ status: 'applied', traceId, deadLetter: null });
  expect(await command('dead-letters', 'redrive', followed.deadLetter.id)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/not found +1/),
  });
});

test("an effect that has failed is called again only by its letter's id, under the same key, and fails only once", async () => {
  const key = unique();
  refused.set(key, undefined);
  await ask('errand', key, 'call', { effect: 'plain', texts: [key] });
  await expectLetters(key, 1);
  expect(await admin('dead-letters/redrive', { code: 'effect_failed', key })).toMatchObject({ count: 0, keptCount: 1 });
  async function redriveById() {
    const [{ id, isHandled }] = await lettersOf(key);
    expect([isHandled, (await admin('dead-letters/redrive', { ids: [id] })).count]).toEqual([true, 1]);
  }
  await redriveById();
  await expectLetters(key, 1);
  refused.delete(key);
  await redriveById();
  await expectNotes('errand', key, [`failed ${key}`, `done ${key}`]);
  const [first, ...again] = callsWith(key).map(({ body }) => body.key);
  expect([typeof first, again]).toEqual(['string', [first, first]]);
});

test.each(['before', 'after'])('a redriven effect does not bring back an actor deleted %s it failed', async (when) => {
  const key = unique();
  const failure = gate();
  refused.set(key, failure.opened);
  async function erase() {
    await ask('errand', key, 'erase');
    const entries = () => sql('select from hubbub.entries where actor = $1', `errand/${key}`);
    await eventually(async () => expect(await entries()).toEqual([]));
  }
  await ask('errand', key, 'call', { effect: 'plain', texts: [key] });
  if (when === 'before') await erase();
  failure.open();
  await expectLetters(key, 1);
  if (when === 'after') await erase();

  refused.delete(key);
  await admin('dead-letters/redrive', { ids: [(await lettersOf(key))[0].id] });
  await eventually(async () => {
    expect(callsWith(key)).toHaveLength(2);
    expect(await sql('select from hubbub.effects')).toEqual([]);
  });
  expect((await call(`actors/errand/${key}`)).status).toBe(404);
});

test("a webhook's dead letter is redriven under the same id", async () => {
  const key = unique();
  refused.set(key, undefined);
  await ask('ledger', key, 'announce', { channel: 'public:a', kind: 'shout', text: key });
  await expectLetters(key, 1);
  refused.delete(key);
  await admin('dead-letters/redrive', { message: 'relay' });
  await eventually(() => expect(callsWith(key)).toHaveLength(2));
  const [first, second] = callsWith(key).map(({ headers }) => headers['webhook-id']);
  expect([typeof first, second]).toEqual(['string', first]);
  expect(await lettersOf(key)).toEqual([]);
});

test('raw bytes are decoded again, and stay if that still fails', async () => {
  const key = unique();
  const [garbage, sound] = await plantRaw([[0xc1, 1, 2], note(key, 'at last')]);
  const { code, stdout } = await command('dead-letters', 'redrive', garbage.id, sound.id, '--json');
  expect([code, JSON.parse(stdout)]).toEqual([1, { count: 1, keptCount: 1, missingCount: 0 }]);
  await expectNotes('ledger', key, ['at last']);
  expect(await admin(`dead-letters/${garbage.id}`)).toMatchObject({ raw: 'wQEC', delivery: null });
  expect(await commandJson('dead-letters', 'discard', garbage.id)).toMatchObject({ count: 1 });
  expect((await call(`dead-letters/${garbage.id}`)).status).toBe(404);
});

test('operators who redrive at once deliver each message once, in order', async () => {
  const key = unique();
  const texts = Array.from({ length: 1200 }, (_, index) => String(index));
  // Messages between actors have no outcome, so nothing but the redrive itself keeps them from doubling.
  for (let from = 0; from < texts.length; from += 100) {
    const deliveries = texts.slice(from, from + 100).map((text) => {
      const delivery = {
        v: 1,
        kind: 'send',
        id: text,
        actor: 'ledger',
        key,
        message: 'note',
        payload: { text },
        acceptedAt: 1,
      };
      return Buffer.from(encode(delivery)).toString('hex');
    });
    await sql(
      `insert into hubbub.dead_letters (partition, failed_at, code, error, actor_key, delivery)
       select 0, 0, 'handler_threw', 'planted', $1, decode(hex, 'hex') from unnest($2::text[]) as given(hex)`,
      key,
      deliveries,
    );
  }
  const steps = await Promise.all(
    [hubbub.first, hubbub.second, hubbub.first, hubbub.second].map((node) =>
      admin('dead-letters/redrive', { key }, node),
    ),
  );
  expect(steps.map(({ count }) => count).sort((a, b) => a - b)).toEqual([0, 200, 500, 500]);
  await expectNotes('ledger', key, texts);
});

test('a bulk redrive of messages that fail again ends, and a discard takes only what was chosen', async () => {
  const [key, other] = [unique(), unique()];
  await ask('ledger', other, 'misbehave', { how: 'throw' });
  const unknown = () => encode({ v: 1, id: randomUUID(), actor: 'ledger', key, message: 'nonesuch' });
  for (let round = 0; round < 6; round++) await plantRaw(Array.from({ length: 100 }, unknown));
  expect(await commandJson('dead-letters', 'redrive', '--code', 'undecodable')).toMatchObject({ count: 600 });
  await expectLetters(key, 600);
  expect(await commandJson('dead-letters', 'redrive', '--all')).toMatchObject({ count: 601 });
  await expectLetters(key, 600);
  await expectLetters(other, 1);

  expect(await commandJson('dead-letters', 'discard', '--actor', 'ledger', '--message', 'nonesuch')).toMatchObject({
    count: 600,
  });
  expect((await commandJson('dead-letters', 'list')).items).toMatchObject([{ key: other }]);
});

test('a discard of many says how many, and takes none that came after they were counted', async () => {
  const key = unique();
  const fail = () => ask('ledger', key, 'misbehave', { how: 'throw' });
  await Promise.all([fail(), fail()]);
  const { stdout } = await command('dead-letters', 'list', '--key', key);
  const [, upTo] = /2 dead letters in all.*--up-to (\d+)/.exec(stdout);
  await fail();
  expect((await call('dead-letters/discard', { key, expectedCount: 2 })).body).toMatchObject({ code: 'conflict' });
  expect(await command('dead-letters', 'discard', '--key', key, '--up-to', upTo)).toMatchObject({
    code: 0,
    stderr: '2 dead letters to discard\n',
  });
  expect(await admin(`dead-letters/count?key=${key}`)).toMatchObject({ count: 1 });
});

// `script`, from util-linux, gives its command a terminal.
test.runIf(process.platform === 'linux')('at a terminal, a discard of many asks first', async () => {
  const key = unique();
  await ask('ledger', key, 'misbehave', { how: 'throw' });
  for (const [answer, leftCount] of [
    ['', 1],
    ['y', 0],
  ]) {
    const line = `exec "$NODE" "$MAIN" dead-letters discard --key ${key}`;
    const child = spawn('script', ['--quiet', '--command', line, '/dev/null'], {
      env: {
        PATH: process.env.PATH,
        NODE: process.execPath,
        MAIN,
        HUBBUB_URL: hubbub.first.url,
        HUBBUB_SECRET: SECRET,
      },
    });
    onTestFinished(() => void child.kill());
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    await eventually(() => expect(output).toContain('This will discard 1 dead letter. Go ahead?'));
    child.stdin.write(`${answer}\r`);
    await once(child, 'close');
    expect(await lettersOf(key)).toHaveLength(leftCount);
  }
});

test.each([
  [{}, 'invalid_request'],
  [{ ids: [] }, 'invalid_request'],
  [{ ids: ['1e3'] }, 'invalid_request'],
  [{ all: true, kye: 'misspelt' }, 'invalid_request'],
  [{ all: true, cursor: 'made-up' }, 'invalid_cursor'],
])('a discard of %j is refused', async (body, code) => {
  expect((await call('dead-letters/discard', body)).body).toMatchObject({ status: 400, code });
});

test('a send or a timer that is rejected becomes a dead letter, and can be redriven', async () => {
  const key = unique();
  await ask('ledger', key, 'overdraw');
  await expectLetters(key, 2);
  const overdrawn = { code: 'rejected', message: 'add', error: 'overdrawn: An amount cannot go below zero.' };
  expect(await lettersOf(key)).toMatchObject([overdrawn, overdrawn]);
  await ask('ledger', key, 'add', { names: [key], amount: 5 });
  await admin('dead-letters/redrive', { key });
  await eventually(async () => expect((await hubbub.second.get(`/totals/${key}`)).body.total).toBe(3));
});

test('NaN is not stored, and its dead letter names the path and the remedy', async () => {
  const key = unique();
  expect((await ask('ledger', key, 'misbehave', { how: 'store NaN' })).status).toBe('failed');
  expect((await lettersOf(key))[0].error).toMatch(/state\.balance must not be NaN\. .* raise the version/);
});
