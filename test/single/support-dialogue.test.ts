// Conversations on the engine in process. All phrases are model-written.
import { writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { collection, defineActor, defineEffect, defineFeature, defineWrite, Type } from 'hubbub';
import { support } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { openChat } from '../fixtures/support-customer.ts';
import { SERVICE_SECRET, useService } from '../fixtures/support-service.ts';
import { eventually } from '../support/hubbub.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const agent = { as: { id: 'ann', roles: ['agent'] } };
const order = { pattern: /\d{4}/, prompt: 'Which order?' };
const status = { phrases: ['where is my order', 'where is order 1234', 'track my parcel'], slots: { order } };
const cancel = {
  phrases: ['cancel my order', 'please cancel it'],
  slots: { order },
  reply: 'Cancelled {slots.order}.',
};
const plainStatus = { ...status, reply: 'Status of {slots.order}.' };

let hubbub;
afterEach(() => hubbub.close());
const configOf = (bot) => ({ features: [support], support: bot });

const open = (context?) => openChat(hubbub, 'uma', context);

async function start(bot?, context?) {
  hubbub = await startHubbub(configOf(bot), { effects: 'real', logLevel: 'silent', now: Date.UTC(2026, 2, 11, 20) });
  return open(context);
}

describe('with nothing configured', () => {
  test('it greets, offers a person, invents nothing, and hands over after three misses in a row', async () => {
    const chat = await start();
    expect(await chat.say('Hello!')).toMatchObject([
      { text: expect.stringMatching(/^Hello/), choices: ['Talk to a person'] },
    ]);
    for (const text of ['where is my order 1001?', 'I want to return my shoes']) {
      expect(await chat.say(text)).toMatchObject([{ status: 'unsure' }]);
    }
    expect(await chat.say('你好')).toMatchObject([{ choices: ['转人工'] }]);
    for (const text of ['我要退货', 'can I pay later'])
      expect(await chat.say(text)).toMatchObject([{ status: 'unsure' }]);
    expect(await chat.say('qwerty')).toMatchObject([{ status: 'handed_over' }]);
    expect((await chat.session()).handoff.reason).toBe('misunderstood');
    expect(await chat.say('hello')).toEqual([]);

    const metrics = await hubbub.metrics();
    expect(metrics).toContain('hubbub_support_intents_total{intent="greeting"} 2');
    expect(metrics).toContain('hubbub_support_intents_total{intent=":unsure"} 5');
    expect(metrics).toContain('hubbub_support_handoffs_total{reason="misunderstood"} 1');
  });

  test('a customer can ask for a person by route, and leave the queue again', async () => {
    const chat = await start();
    await hubbub.post(`${chat.path}/handoff`, {}, { as: 'uma' });
    expect(await chat.session()).toMatchObject({ status: 'waiting', handoff: { reason: 'requested' } });
    await hubbub.post(`${chat.path}/release`, {}, { as: 'uma' });
    expect(await chat.ask('thanks')).toBe('Glad to help.');
  });

  test("an agent's message claims the session, and another agent can force it away", async () => {
    const chat = await start();
    await hubbub.post(`${chat.path}/messages`, { text: '<b>{user.id}</b>' }, agent);
    expect(await chat.messages()).toMatchObject([{ from: 'agent', text: '<b>{user.id}</b>', author: { id: 'ann' } }]);
    await hubbub.post(`${chat.path}/claim`, { force: true }, { as: { id: 'bo', roles: ['agent'] } });
    expect(await chat.session()).toMatchObject({ agent: { id: 'bo' }, handoff: { reason: 'takeover' } });
    expect((await hubbub.post('/v1/sessions/made-up/claim', {}, agent)).outcome.error.code).toBe('not_found');
  });

  test('a quiet session closes, but not while it is in use, and one in the queue lasts days', async () => {
    const chat = await start();
    const queued = await open();
    await queued.say('Talk to a person');
    await hubbub.advance(20 * MINUTE_MS);
    await chat.say('hi');
    await hubbub.advance(29 * MINUTE_MS);
    expect((await chat.session()).status).toBe('bot');
    await hubbub.advance(MINUTE_MS);
    expect((await chat.session()).status).toBe('closed');
    expect((await chat.messages()).at(-1).status).toBe('closed');
    await hubbub.advance(70 * 60 * MINUTE_MS);
    expect((await queued.session()).status).toBe('waiting');
    await hubbub.advance(2 * 60 * MINUTE_MS);
    expect((await queued.session()).status).toBe('closed');
  });

  test('a closed session is kept, until keepClosedMs is set and has passed', async () => {
    const old = await start();
    await old.say('hi');
    await hubbub.advance(3 * DAY_MS);
    const [recent, inUse] = [await open(), await open()];
    await hubbub.post(`${recent.path}/close`, {}, { as: 'uma' });
    const listed = async () =>
      (await hubbub.get('/v1/sessions', { as: 'uma' })).body.items.map(({ id }) => `/v1/sessions/${id}`);
    await hubbub.restart();
    expect(await listed()).toHaveLength(3);

    await hubbub.restart(configOf({ keepClosedMs: DAY_MS }));
    await eventually(async () => {
      await hubbub.settle();
      expect((await listed()).sort()).toEqual([recent.path, inUse.path].sort());
    });
    expect((await hubbub.get(old.path, { as: 'uma' })).status).toBe(404);
    expect(
      await hubbub.sql('select from hubbub.entries where strpos(actor, $1) > 0', [old.path.split('/').at(-1)]),
    ).toEqual([]);
  });

  test('lists go page by page, and bad input is refused', async () => {
    const chat = await start();
    for (const text of ['hi', 'thanks', '𠮷']) await chat.say(text);
    const paths = [chat.path, (await open()).path, (await open()).path];
    async function walk(path, cursor = '') {
      const { items, nextCursor } = (await hubbub.get(`${path}?limit=2${cursor}`, { as: 'uma' })).body;
      return nextCursor ? [...items, ...(await walk(path, `&cursor=${nextCursor}`))] : items;
    }
    expect((await walk(`${chat.path}/messages`)).map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4, 5, 6]);
    expect((await walk('/v1/sessions')).map(({ id }) => `/v1/sessions/${id}`).sort()).toEqual(paths.sort());
    const { nextCursor } = (await hubbub.get(`${chat.path}/messages?limit=1`, { as: 'uma' })).body;
    const other = paths.find((path) => path !== chat.path);
    expect((await hubbub.get(`${other}/messages?cursor=${nextCursor}`, { as: 'uma' })).body.code).toBe(
      'invalid_cursor',
    );
    expect((await hubbub.get(`${chat.path}/messages?after=5`, { as: 'uma' })).body.items).toHaveLength(1);
    expect((await hubbub.get(`${chat.path}/messages?after=99`, { as: 'uma' })).body.items).toEqual([]);
    for (const text of ['', ' ', 'a\0', 'x'.repeat(2001)]) {
      expect((await hubbub.post(`${chat.path}/messages`, { text }, { as: 'uma' })).status).toBe(400);
    }
    expect((await hubbub.post('/v1/sessions', { context: { a: 'x'.repeat(5000) } }, { as: 'uma' })).status).toBe(400);
  });
});

describe('slots', () => {
  test('a number given for a new request never completes an older one', async () => {
    const chat = await start({ intents: { status: plainStatus, cancel } });
    await chat.ask('cancel my order');
    expect(await chat.ask('where is order 1001')).toBe('Status of 1001.');
    await chat.ask('cancel my order');
    await chat.ask('track my parcel');
    expect(await chat.ask('1002')).toBe('Status of 1002.');
    await chat.ask('cancel my order');
    expect(await chat.ask('never mind 1003')).toMatch(/dropped/);
  });

  test('it asks when a message has two values, and answers two requests that have one each', async () => {
    const chat = await start({ intents: { status: plainStatus, cancel } });
    expect(await chat.ask('cancel my order 1001 not 1002')).toBe('Cancelled 1001.');
    expect(await chat.ask('cancel my order 1001 or 1002')).toBe('Which order?');
    expect(await chat.ask('hello, it is 1001')).toBe('Cancelled 1001.');
    expect(await chat.ask('Where is order 1003? Also cancel my order 1004')).toBe('Status of 1003. | Cancelled 1004.');
  });

  test("choices, free text and dates, in the session's time zone", async () => {
    const slots = {
      action: { choices: ['cancel my order', 'repair'], prompt: 'What shall we do?' },
      day: { date: 'future', prompt: 'When?', check: ({ from, to }) => from === to || 'One day, please.' },
      note: { freeText: true, prompt: 'Anything else?' },
    };
    const broken = { phrases: ['it is broken'], slots, reply: '{slots.action}, {slots.day.from}, {slots.note}' };
    const chat = await start({ intents: { broken, cancel } }, { timeZone: 'Asia/Shanghai' });
    expect(await chat.say('it is broken')).toMatchObject([{ status: 'asking', choices: slots.action.choices }]);
    expect(await chat.ask('cancel my order')).toBe('When?');
    expect(await chat.ask('next week')).toBe('One day, please. When?');
    expect(await chat.ask('tomorrow')).toBe('Anything else?');
    expect(await chat.ask('ring {user.id} twice')).toBe('cancel my order, 2026-03-13, ring {user.id} twice');
  });
});

describe('lookups and actions', () => {
  test('a lookup waits only for those it names, and the action gets them all', async () => {
    const events = [];
    const step = (name, after?) => ({
      after,
      async run({ results }) {
        events.push(name);
        return { name, saw: Object.keys(results) };
      },
    });
    const lookups = { courier: step('courier', ['order']), order: step('order'), stock: step('stock') };
    const action = async ({ results }) => `${Object.keys(results)}; ${results.courier.saw}; {user.id}`;
    const chat = await start({ intents: { status: { ...status, lookups, action, confirm: false } } });
    expect(await chat.ask('where is order 1001')).toBe('courier,order,stock; order; {user.id}');
    expect(events.at(-1)).toBe('courier');
  });

  test('values in a link are encoded', async () => {
    const reply = { text: 'Here.', attachments: [{ title: 'Page', url: 'https://a.example/?q={context.page}' }] };
    const chat = await start({ intents: { link: { phrases: ['send the link'], reply } } }, { page: 'a&b=c' });
    expect((await chat.say('send the link'))[0].attachments[0].url).toBe('https://a.example/?q=a%26b%3Dc');
  });

  const service = useService(({ body }, response) => {
    if (body.type === 'classifier') return body.texts.map(() => ({ intent: 'status' }));
    const answers = {
      1001: () => response.end('<html>'),
      1002: () => ({ text: 'x'.repeat(100_000) }),
      1003: () => ({ text: 7 }),
      1004: () => response.writeHead(302, { location: '/elsewhere' }).end(),
      1005: () => ({ text: 'a\0b' }),
      1006: () => ({ text: 'Here.', attachments: [{ title: 'x', url: 'javascript:alert(1)' }] }),
      1007: () => new Promise(() => {}),
      1008: () => ({ text: 'Fine.' }),
    };
    return answers[body.slots.order]();
  });

  test("a service's bad, oversized or late answer is a failure with a reason", async () => {
    const url = await service.listen();
    const calls = { retries: 0, timeoutMs: 3000 };
    const intents = { status: { slots: { order }, action: { url }, confirm: false } };
    const chat = await start({ secret: SERVICE_SECRET, calls, classifier: { url }, intents });
    for (let number = 1001; number <= 1007; number++) {
      expect(await (await open()).say(`${number}`), number).toMatchObject([{ status: 'failed' }]);
    }
    expect(await chat.ask('1008')).toBe('Fine.');
    expect(await hubbub.deadLetters()).toHaveLength(7);
    const metrics = await hubbub.metrics();
    for (const [reason, count] of Object.entries({ bad_reply: 4, too_large: 1, refused: 1, timeout: 1 })) {
      expect(metrics).toContain(`hubbub_support_failures_total{step="action",reason="${reason}"} ${count}`);
    }
  });

  const boom = () => {
    throw new Error('boom');
  };
  test.each([
    ['a result that misses its schema', { lookups: { a: { run: async () => 1, schema: Type.String() } }, reply: 'x' }],
    ['a result without a field of the template', { lookups: { a: { run: async () => ({}) } }, reply: '{results.a.b}' }],
    ['a reply that throws', { reply: boom }],
    ['a check that throws', { slots: { order: { ...order, check: boom } }, reply: 'x' }],
  ])('%s brings an apology and a person', async (_, parts) => {
    const chat = await start({ intents: { status: { ...status, ...parts } } });
    expect(await chat.say('where is order 1001')).toMatchObject([{ status: 'failed' }]);
    expect((await chat.session()).status).toBe('waiting');
  });

  test('a customer whose lookup was taken out of the config still gets a person', async () => {
    const lookups = { old: { run: async () => 1 } };
    const chat = await start({ intents: { status: { ...plainStatus, lookups } } });
    hubbub.stub('supportSession.lookup-old');
    await chat.say('where is order 1001');
    await hubbub.restart(configOf({}));
    await hubbub.advance(30 * MINUTE_MS);
    expect((await chat.session()).handoff.reason).toBe('failure');
  });
});

describe('a session that release 0.1.0 stored', () => {
  const request = { intent: 'cancel', slots: { order: '1001' } };
  const task = { ...request, started: ['lookup-order'], results: {} };
  const waitsForLookup = { work: { messageId: 'm', text: 'cancel 1001', sentAt: 0, tasks: [task] } };

  test.each([
    ['at a question', { pending: [{ intent: 'cancel', slots: {} }] }, '1001'],
    ['during the lookup before an action', waitsForLookup, 'hello'],
  ])('%s goes on, and acts only after a yes', async (_, parts, text) => {
    const acted = [];
    const action = async ({ slots }) => `Cancelled ${acted.push(slots.order) && slots.order}.`;
    const bot = {
      intents: { cancel: { ...cancel, reply: undefined, lookups: { order: { run: async () => 1 } }, action } },
    };
    await start(bot);
    // That release's actor, as far as it takes to write its state and start its call.
    const released = defineActor({
      name: 'supportSession',
      collections: { messages: collection() },
      effects: { 'lookup-order': { call: defineEffect({ run: async () => '1' }), done() {} } },
      messages: {
        open: {
          schema: Type.Unknown(),
          handle(context) {
            const times = { createdAt: context.now, activeAt: context.now };
            const counts = { messageCount: 0, misunderstandings: 0, pending: [], remembered: {} };
            context.state = {
              owner: { id: 'uma' },
              status: 'bot',
              context: {},
              language: 'en',
              ...times,
              ...counts,
              ...parts,
            };
            const input = { task: 0, question: { ...request, messageId: 'm' }, results: {} };
            if (parts.work) context.start('lookup-order', input, { hold: true });
          },
        },
      },
    });
    const route = defineWrite({
      method: 'POST',
      path: '/v1/sessions',
      summary: 'Open',
      allow: 'user',
      event: ({ newId }) => released.to(newId('session/uma'), 'open', {}),
    });
    await hubbub.restart({ features: [defineFeature({ name: 'released', actors: [released], routes: [route] })] });
    const { calls } = hubbub.stub('supportSession.lookup-order');
    const chat = await open();
    expect(calls).toHaveLength(parts.work ? 1 : 0);
    await hubbub.crash();
    hubbub.runForReal('supportSession.lookup-order');
    await hubbub.restart(configOf(bot));
    await hubbub.advance(MINUTE_MS);
    expect((await chat.say(text)).at(-1).text).toBe('Cancel (order: 1001): shall I go ahead?');
    expect(acted).toEqual([]);
    expect(await chat.ask('yes')).toBe('Cancelled 1001.');
  });
});

describe('understanding', () => {
  test('a model that cannot be loaded stops the start, with a remedy', async () => {
    await start();
    const remedy = /^The model "\.\/missing" cannot be loaded\. .*(Run: npm install|Give a folder)/;
    await expect(hubbub.restart(configOf({ model: './missing' }))).rejects.toThrow(remedy);
  });

  test("the adopter's classifier gets batches, and the built-in intents still work", async () => {
    const batches = [];
    async function classifier(texts) {
      batches.push(texts);
      return texts.map((text) => ({ intent: text === 'ping' ? 'pong' : null }));
    }
    const chat = await start({ classifier, intents: { pong: { reply: 'Pong.' } } });
    const chats = await Promise.all(Array.from({ length: 20 }, () => open()));
    expect(new Set(await Promise.all(chats.map(({ ask }) => ask('ping'))))).toEqual(new Set(['Pong.']));
    expect(batches.length).toBeLessThan(20);
    expect(await chat.say('a real person please')).toMatchObject([{ status: 'handed_over' }]);
  });

  test('a classifier that answers nonsense brings a person', async () => {
    const chat = await start({ classifier: async () => [] });
    expect(await chat.say('hi')).toMatchObject([{ status: 'failed' }]);
  });

  test('the sentiment check hands over, and its failure costs no answer', async () => {
    const sentiment = async (texts) => (texts[0] === 'hello' ? new Promise(() => {}) : texts.map(() => true));
    const chat = await start({ sentiment, calls: { timeoutMs: 4000 } });
    expect(await chat.ask('hello')).toMatch(/^Hello/);
    await chat.say('this is awful');
    expect((await chat.session()).handoff.reason).toBe('sentiment');
    expect(await hubbub.metrics()).toContain('hubbub_support_failures_total{step="sentiment",reason="timeout"} 1');
  });

  test("the knowledge base's answers are sent as written", async () => {
    const folder = await mkdtemp(join(tmpdir(), 'hubbub-faq-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    const knowledge = join(folder, 'faq.csv');
    writeFileSync(knowledge, 'question,answer\nWhat are your opening hours?,9 to 5 {daily}\nDo you ship abroad?,Yes\n');
    const chat = await start({ knowledge });
    expect(await chat.ask('opening hours please')).toBe('9 to 5 {daily}');
    expect(await chat.ask('can you ship it abroad')).toBe('Yes');
  });

  test('the model is trained again only when the phrases change', async () => {
    await start({ intents: { cancel } });
    const models = () => hubbub.sql('select hash from support_models');
    // With the other bot's model under this bot's hash, only a start that skips training can lose the intent.
    const [{ hash }] = await models();
    await hubbub.restart(configOf({}));
    expect(await models()).toHaveLength(2);
    await hubbub.restart(configOf({ intents: { cancel: { ...cancel, reply: 'Reworded.' } } }));
    expect(await (await open()).ask('cancel my order 1001')).toBe('Reworded.');
    expect(await models()).toHaveLength(2);
    await hubbub.sql(
      'update support_models set model = (select model from support_models where hash <> $1) where hash = $1',
      [hash],
    );
    await hubbub.restart();
    expect(await (await open()).say('cancel my order 1001')).toMatchObject([{ status: 'unsure' }]);
  });
});
