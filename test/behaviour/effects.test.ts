import { Webhook } from 'standardwebhooks';
import { afterAll, describe, expect, test } from 'vitest';
import { forEach, upTo } from '../../loadtest/lab/client.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { gate, startService, useWorkshop } from '../support/workshop.ts';

const SECRET = `whsec_${btoa('a webhook secret of thirty-two b')}`;
/** By the text of a call. Without one, the service echoes the text. */
const scripts = new Map();
const service = await startService(async ({ path, body }) => {
  if (path === '/many') return [200, body.texts];
  const text = body.text ?? body.data.event.text;
  return (await scripts.get(text)?.(body)) ?? [200, text];
});
afterAll(service.close);

const webhooks = [
  {
    name: 'relay',
    url: `${service.url.replace('//', '//relay:p%40ss@')}/hook`,
    secret: SECRET,
    kinds: ['shout'],
    retries: 1,
  },
];
const { hubbub, ask, post, notes, state, expectNotes, sql } = useWorkshop(
  { webhooks, handlerTimeoutMs: 1000 },
  { SERVICE_URL: service.url },
);
const callsWith = (text) => service.calls.filter(({ body }) => (body.text ?? body.data?.event.text) === text);
const lettersOf = (key) => sql('select code, error from hubbub.dead_letters where actor_key = $1', key);

/** A call that the service answers only once the gate opens. */
function slowCall() {
  const text = unique();
  const { opened, open } = gate();
  scripts.set(text, () => opened);
  return {
    text,
    open,
    started: (count = 1) => eventually(() => expect(callsWith(text).length).toBeGreaterThanOrEqual(count), 50_000),
  };
}

describe('an effect', () => {
  test('is retried under one key until it works', async () => {
    const key = unique();
    scripts.set(key, ({ attempt }) => (attempt < 3 ? [500] : undefined));
    await ask('errand', key, 'call', { effect: 'plain', texts: [key] });
    await expectNotes('errand', key, [`done ${key}`]);
    expect(callsWith(key).map(({ body }) => body.attempt)).toEqual([1, 2, 3]);
    expect(new Set(callsWith(key).map(({ body }) => body.key)).size).toBe(1);
    expect(await lettersOf(key)).toEqual([]);
  });

  test.each([
    ['after 4 retries', 'plain', [500], 5, 'failed', 'answered 500'],
    ['at once on a final error', 'plain', [400], 1, 'failed', 'refused'],
    ['at once on a result that cannot be stored', 'plain', [200, 'a\0'], 1, 'failed', 'NUL'],
    ['when it keeps timing out', 'hasty', new Promise(() => {}), 2, 'timed out', 'over 500 ms'],
  ])('fails and becomes a dead letter %s', async (_, effect, answer, callCount, note, error) => {
    const key = unique();
    scripts.set(key, () => answer);
    await ask('errand', key, 'call', { effect, texts: [key], hold: true });
    await post('errand', key, 'note', { text: 'next' });
    await expectNotes('errand', key, [`${note} ${key}`, 'next']);
    // A call can time out before the service has seen it.
    if (effect === 'hasty') expect(callsWith(key).length).toBeLessThanOrEqual(callCount);
    else expect(callsWith(key)).toHaveLength(callCount);
    expect(await lettersOf(key)).toEqual([{ code: 'effect_failed', error: expect.stringContaining(error) }]);
  });

  test('has a bound on its calls at once', async () => {
    const key = unique();
    const call = slowCall();
    await ask('errand', key, 'call', { effect: 'narrow', texts: upTo(7).map(() => call.text) });
    await call.started(2);
    await ask('errand', key, 'call', { effect: 'plain', texts: ['later'] });
    await expectNotes('errand', key, ['done later']);
    expect(callsWith(call.text)).toHaveLength(2);
    call.open();
    await eventually(async () => expect(await notes('errand', key)).toHaveLength(8));
  });

  test('can gather its calls', async () => {
    const key = unique();
    const texts = upTo(25).map((index) => `${index}`);
    await ask('errand', key, 'call', { effect: 'batched', texts });
    await eventually(async () =>
      expect((await notes('errand', key)).toSorted()).toEqual(texts.map((text) => `done ${text}`).toSorted()),
    );
    const sizes = service.calls.filter(({ path }) => path === '/many').map(({ body }) => body.texts.length);
    expect(sizes.toSorted()).toEqual([10, 10, 5]);
  });

  test('still runs after its actor is deleted, and its result does not bring the actor back', async () => {
    const key = unique();
    const call = slowCall();
    await ask('errand', key, 'call', { effect: 'plain', texts: [call.text], hold: true });
    await ask('errand', key, 'erase');
    await call.started();
    call.open();
    await eventually(async () => expect(await sql('select from hubbub.effects')).toEqual([]));
    expect(await state('errand', key)).toBeNull();
  });
});

test('an effect that loops after an await is found out, and a healthy one beside it is only called again', async () => {
  const key = unique();
  const call = slowCall();
  await ask('errand', key, 'call', { effect: 'plain', texts: [call.text] });
  await call.started();
  await post('errand', key, 'call', { effect: 'frozen', texts: ['loop'] });
  await eventually(async () => expect(await notes('errand', key)).toEqual(['failed loop']), 100_000);
  call.open();
  await expectNotes('errand', key, ['failed loop', `done ${call.text}`]);
  expect(await lettersOf(key)).toEqual([
    { code: 'effect_failed', error: expect.stringContaining('ran for more than') },
  ]);
}, 150_000);

describe('a hold', () => {
  test('keeps later messages in order, lets interrupts pass, and recognises a retry', async () => {
    const key = unique();
    const [first, second] = [slowCall(), slowCall()];
    const retry = { headers: { 'idempotency-key': 'k' } };
    await ask('errand', key, 'call', { effect: 'plain', texts: [first.text], hold: true });
    const { eventId } = (await post('errand', key, 'note', { text: 'a' }, retry)).body;
    await post('errand', key, 'call', { effect: 'plain', texts: [second.text], hold: true });
    await post('errand', key, 'note', { text: 'b' });
    await ask('errand', key, 'interrupt');
    await post('errand', key, 'note', { text: 'a' }, retry);
    expect((await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body.status).toBe('pending');
    expect(await notes('errand', key)).toEqual(['interrupted']);

    first.open();
    await second.started();
    await post('errand', key, 'note', { text: 'c' });
    expect(await notes('errand', key)).toEqual(['interrupted', `done ${first.text}`, 'a']);
    second.open();
    await expectNotes('errand', key, ['interrupted', `done ${first.text}`, 'a', `done ${second.text}`, 'b', 'c']);
    expect((await hubbub.second.get(`/v1/events/${eventId}`, { as: 'ann' })).body.status).toBe('applied');
  });

  test('parks a bounded number of messages', async () => {
    const key = unique();
    const call = slowCall();
    await ask('errand', key, 'call', { effect: 'plain', texts: [call.text], hold: true });
    for (const index of upTo(5)) await post('errand', key, 'note', { text: `${index}` });
    expect(await ask('errand', key, 'note', { text: 'too many' })).toMatchObject({
      status: 'failed',
      error: { code: 'too_many_parked' },
    });
    call.open();
    await expectNotes('errand', key, [`done ${call.text}`, '0', '1', '2', '3', '4']);
  });

  test('on 1,000 actors keeps none of their neighbours waiting', async () => {
    const call = slowCall();
    const keys = upTo(1000).map(() => unique());
    await forEach(keys, 50, (key) => post('errand', key, 'call', { effect: 'plain', texts: [call.text], hold: true }));
    await call.started(1000);
    const neighbours = await Promise.all(upTo(64).map(() => ask('errand', unique(), 'note', { text: 'through' })));
    expect(neighbours.every(({ status }) => status === 'applied')).toBe(true);
    call.open();
    await eventually(async () => expect(await sql(`select from hubbub.entries where entry = '$control'`)).toEqual([]));
    expect(await notes('errand', keys[999])).toEqual([`done ${call.text}`]);
  }, 120_000);

  test('outlasts a kill -9 during the call, which is made again under the same key', async () => {
    const key = unique();
    const call = slowCall();
    await ask('errand', key, 'call', { effect: 'plain', texts: [call.text], hold: true });
    await post('errand', key, 'note', { text: 'next' });
    await call.started();
    await hubbub.restart('SIGKILL');
    await call.started(2);
    call.open();
    await expectNotes('errand', key, [`done ${call.text}`, 'next']);
    expect(new Set(callsWith(call.text).map(({ body }) => body.key)).size).toBe(1);
  }, 120_000);
});

describe('a webhook', () => {
  test('carries the listed kinds only, signed, and is retried under one id', async () => {
    const [key, unlisted] = [unique(), unique()];
    scripts.set(key, () => (callsWith(key).length === 1 ? [503] : undefined));
    await ask('ledger', key, 'announce', { channel: 'public:a', kind: 'whisper', text: unlisted });
    await ask('ledger', key, 'announce', { channel: 'public:a', kind: 'shout', text: key });
    await eventually(() => expect(callsWith(key)).toHaveLength(2));
    const [first, second] = callsWith(key);
    expect(first.headers.authorization).toBe(`Basic ${btoa('relay:p@ss')}`);
    expect(second.headers['webhook-id']).toBe(first.headers['webhook-id']);
    expect(new Webhook(SECRET).verify(JSON.stringify(second.body), second.headers)).toEqual({
      type: 'shout',
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: { channel: 'public:a', event: { kind: 'shout', text: key } },
    });
    expect(callsWith(unlisted)).toEqual([]);
  });

  test('that is never taken becomes a dead letter', async () => {
    const key = unique();
    scripts.set(key, () => [302]);
    await ask('ledger', key, 'announce', { channel: 'public:a', kind: 'shout', text: key });
    await eventually(async () =>
      expect(await lettersOf(key)).toEqual([{ code: 'effect_failed', error: 'The receiver answered 302.' }]),
    );
  });
});
