import { closed, compileCheck, defineActor, defineEffect, defineFeature, defineRoute, Type } from 'hubbub';
import { startHubbub } from 'hubbub/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { eventually } from '../support/hubbub.ts';

const schema = Type.Object({});
const ballot = defineActor({
  name: 'ballot',
  state: () => ({ votes: 0, votesAtClose: -1, secret: 'hidden' }),
  messages: {
    open: { schema, handle: (context) => context.setTimer('close', context.now + 1000, 'close', {}) },
    vote: { schema, handle: (context) => void context.state.votes++ },
    close: { schema, handle: (context) => void Object.assign(context.state, { votesAtClose: context.state.votes }) },
    relay: { schema, handle: (context) => context.send(ballot, 'other', 'sign', {}) },
    sign: { schema, handle: (context) => context.reply(context.caller.id) },
  },
});
const tally = defineRoute({
  path: '/tally',
  summary: 'Count',
  allow: 'anyone',
  response: Type.Object({ ballots: Type.Array(Type.Union([Type.Object({ votes: Type.Integer() }), Type.Null()])) }),
  handle: async ({ node }) => ({ ballots: [await node.read(ballot.state, 'a'), null] }),
});

async function start() {
  const hubbub = await startHubbub(
    { features: [defineFeature({ name: 'ballots', actors: [ballot], routes: [tally] })] },
    { logLevel: 'silent' },
  );
  onTestFinished(() => hubbub.close());
  return hubbub;
}

test('after an outage, a timer waits for the events that were accepted before it was due', async () => {
  const hubbub = await start();
  await hubbub.send(ballot, 'a', 'open', {});
  await Promise.all(upTo(4500).map(() => hubbub.accept(ballot, 'a', 'vote', {})));
  await hubbub.crash();
  await hubbub.advance(5000);
  await hubbub.restart();
  await hubbub.settle();
  expect((await hubbub.state(ballot, 'a')).votesAtClose).toBe(4500);
});

test("a route's answer has only the fields of its schema", async () => {
  const hubbub = await start();
  await hubbub.send(ballot, 'a', 'vote', {});
  expect((await hubbub.get('/tally')).body).toEqual({ ballots: [{ votes: 1 }, null] });
});

test('reading a missing caller rejects an event, and makes any other message a dead letter', async () => {
  const hubbub = await start();
  expect((await hubbub.send(ballot, 'a', 'sign', {})).error.code).toBe('caller_required');
  await hubbub.send(ballot, 'a', 'relay', {}, { as: 'ann' });
  expect(await hubbub.deadLetters()).toMatchObject([{ error: expect.stringContaining('the caller of a send') }]);
});

test.each([
  [() => defineActor({ name: 'a', messages: {}, expiresAfterMs: 1 }), 'Actor "a": "expiresAfterMs" is not an option'],
  [() => defineActor({ name: 'a', messages: { m: { schema, handle() {}, alow: 'user' } } }), 'message "m": "alow"'],
  [() => defineEffect({ async run() {}, timeout: 5 }), '"timeout" is not an option. Use run, timeoutMs'],
  [() => defineFeature({ name: 'f', check: [] }), 'Feature "f": "check"'],
  [() => defineRoute({ ...tally, allow: 'users' }), 'Route "/tally": it allows "users"'],
])('a misspelt option is refused (%#)', (define, message) => {
  expect(define).toThrow(message);
});

describe('an actor whose definition changes', () => {
  const slow = defineEffect({ run: async () => 'never called' });
  const configWith = ({ effects = { slow: { call: slow } }, ...options } = {}) => {
    const diary = defineActor({
      name: 'diary',
      state: () => ({ lines: [] }),
      effects,
      ...options,
      messages: {
        write: { schema: Type.String(), handle: (context, line) => void context.state.lines.push(line) },
        plan: {
          schema: Type.Array(Type.Integer()),
          handle(context, delays) {
            for (const delay of delays) context.setTimer(`t${delay}`, context.now + delay, 'write', `${delay}`);
            context.start('slow', null, { hold: true });
          },
        },
      },
    });
    return { diary, config: { features: [defineFeature({ name: 'diaries', actors: [diary] })] } };
  };

  async function open(options) {
    const { diary, config } = configWith(options);
    const hubbub = await startHubbub(config, { logLevel: 'silent' });
    onTestFinished(() => hubbub.close());
    return { hubbub, diary, lines: async () => (await hubbub.state(diary, 'a'))?.lines };
  }

  test('is not deleted by an idle time that has been raised or removed', async () => {
    const { hubbub, diary, lines } = await open({ expireAfterMs: 1000 });
    await hubbub.send(diary, 'a', 'write', 'kept');
    await hubbub.restart(configWith({ expireAfterMs: 5000 }).config);
    await hubbub.advance(4000);
    await hubbub.restart(configWith().config);
    await hubbub.advance(60_000);
    expect(await lines()).toEqual(['kept']);
  });

  test('is freed in the end from an effect that was removed, and its timers then fire in their order', async () => {
    const { hubbub, diary, lines } = await open();
    hubbub.stub(slow);
    await hubbub.send(diary, 'a', 'plan', [650, 400, 900]);
    await hubbub.advance(700);
    await hubbub.restart(configWith({ effects: {} }).config);
    await hubbub.advance(1000);
    expect(await lines()).toEqual([]);
    await hubbub.advance(2 * 3_600_000);
    await eventually(async () => expect(await lines()).toEqual(['400', '650', '900']));
    expect((await hubbub.deadLetters())[0].error).toBe('The config no longer defines diary.slow.');
  });
});

test('a closed schema refuses unknown properties in intersections, records and tuples', () => {
  const [a, b] = [Type.Object({ a: Type.Integer() }), Type.Object({ b: Type.Integer() })];
  for (const [schema, wrap] of [
    [Type.Intersect([a, b]), (value) => ({ ...value, b: 1 })],
    [Type.Record(Type.String(), a), (value) => ({ any: value })],
    [Type.Tuple([a]), (value) => [value]],
  ]) {
    const check = compileCheck(closed(schema));
    expect([check(wrap({ a: 1 })), check(wrap({ a: 1, isAdmin: true }))]).toEqual([undefined, expect.any(Object)]);
  }
});
