// The example shop as customers try it, on one installation of the test kit. All wordings are model-written.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { support } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { shopBot } from '../../examples/shop/bot.ts';
import { createAnswers } from '../../examples/shop/orders.ts';
import { SHOP_SECRET } from '../../examples/shop/settings.ts';
import { readLabelled } from '../../features/support/intents/labelled.ts';
import { openChat } from '../fixtures/support-customer.ts';
import { scoreWordings } from '../fixtures/support-wordings.ts';
import { eventually } from '../support/hubbub.ts';

const MINUTE_MS = 60_000;
const agent = { as: { id: 'ann', roles: ['agent'] } };
const colleague = { as: { id: 'bo', name: 'Bo', roles: ['agent'] } };
const alice = { as: 'alice' };

const shop = shopBot('http://shop.invalid', SHOP_SECRET);
const action = async () => 'Done.';
const account = (prompt) => ({ pattern: /\b[A-Z]\d\b/, prompt });
const intents = {
  ...shop.intents,
  paint: {
    phrases: ['paint it', 'choose a colour', '换颜色'],
    slots: { colour: { prompt: 'Which colour?', choices: { red: ['red', '红色'], blue: ['blue', '蓝色'] } } },
    reply: 'Painted {slots.colour}.',
  },
  moveMoney: { phrases: ['move money', '转账'], slots: { from: account('From?'), to: account('To?') }, action },
};

let hubbub;
let actions;
/** What the next calls do instead of answering at once. */
let instead;
beforeAll(async () => {
  const config = { features: [support], partitions: 1, support: { ...shop, intents } };
  hubbub = await startHubbub(config, { effects: 'real', logLevel: 'silent' });
});
afterAll(() => hubbub.close());
beforeEach(() => {
  const answers = createAnswers();
  actions = [];
  for (const name of ['order', 'orders', 'delivery'])
    hubbub.stub(`supportSession.lookup-${name}`, ({ question }) => JSON.stringify(answers[`/${name}`](question)));
  instead = undefined;
  hubbub.stub('supportSession.action', ({ question }) => {
    actions.push(question);
    instead?.();
    return JSON.stringify(`Done with ${Object.values(question.slots).join(', ')}.`);
  });
});

const open = (user = 'alice') => openChat(hubbub, user);
async function after(...texts: string[]) {
  const chat = await open();
  let last = [];
  for (const text of texts) last = await chat.say(text);
  return { ...chat, last: last.at(-1) };
}
const CANCEL = 'cancel order 1002, it was a mistake';

describe('an action', () => {
  test('is named with its values first, and one yes runs it once', async () => {
    const chat = await after(CANCEL);
    const text = 'Shall I cancel order 1002 (reason: Ordered by mistake)?';
    expect(chat.last).toMatchObject({ status: 'confirming', text, choices: ['Yes', 'No'] });
    expect(await chat.ask('Yes')).toBe('Done with 1002, mistake.');
    await chat.say('Yes');
    expect(actions).toHaveLength(1);
  });

  test.each([
    [["Please don't cancel order 1002, it is just slow"]],
    [['can I still cancel order 1002 if it is too slow?']],
    [['I put the wrong address on order 1002 by mistake']],
    [['怎么还不发货，太慢了', '1002']],
    [['cancel order 1002', 'never mind, my mistake', 'yes']],
    [[CANCEL, 'where is order 1001?', 'ok']],
    [[CANCEL, 'is delivery free?', 'ok']],
    [[CANCEL, 'no', 'yes']],
    [[CANCEL, "don't cancel it", 'yes']],
    [['取消订单1002，下错单了', '先别取消', '好的']],
  ])('does not follow from %j', async (texts) => {
    await after(...texts);
    expect(actions).toEqual([]);
  });

  test.each(['maybe', 'yes, if it is free', 'ok thanks', '应该是吧'])(
    'is asked about again after "%s"',
    async (text) => {
      expect((await after(CANCEL, text)).last.status).toBe('confirming');
      expect(actions).toEqual([]);
    },
  );

  test.each([
    [['cancel order 1002', 'I meant 1003', 'too slow']],
    [[CANCEL, 'I meant 1003']],
    [[CANCEL, 'yes, but 1003']],
    [[CANCEL, "don't cancel 1002, cancel 1003", 'too slow']],
    [[CANCEL, 'not 1002', '1003']],
    [['取消订单1002，下错单了', '不是1002，是1003']],
  ])('takes the correction in %j, and asks again', async (texts) => {
    const chat = await after(...texts);
    expect(chat.last).toMatchObject({ status: 'confirming', text: expect.stringContaining('1003') });
    expect(actions).toEqual([]);
    await chat.say(chat.last.choices[0]);
    expect(actions.map(({ slots }) => slots.orderNumber)).toEqual(['1003']);
  });

  test('without a wording of its own is named after its intent, and a value that fits two slots is not guessed', async () => {
    const chat = await after('move money');
    expect(chat.last.text).toBe('Move money: From?');
    await chat.say('A1');
    expect(await chat.ask('B2')).toBe('Move money (from: A1, to: B2): shall I go ahead?');
    expect(await chat.ask('C3, not B2')).toBe('Move money (from: A1, to: C3): shall I go ahead?');
    expect(await chat.ask('D4')).toBe('Move money: From?');
  });

  test('needs a new yes after a long silence', async () => {
    const chat = await after(CANCEL);
    await hubbub.advance(6 * MINUTE_MS);
    expect(await chat.say('yes')).toMatchObject([{ status: 'confirming' }]);
    expect(await chat.ask('yes')).toMatch(/^Done/);
  });

  test.each([
    ['was written before the question', [], [CANCEL, 'yes']],
    ['is taken back at once', [CANCEL], ['yes', 'no wait']],
    ['is regretted', [CANCEL], ['yes', 'I changed my mind']],
    ['is taken back in another language', [CANCEL], ['yes', 'Non']],
  ])('does not follow a yes that %s', async (_, earlier, texts) => {
    const chat = await after(...earlier);
    const { calls } = hubbub.stub('supportSession.intent');
    for (const text of texts) await chat.say(text);
    hubbub.runForReal('supportSession.intent');
    const asks = earlier.length > 0 ? [] : [{ intent: 'cancelOrder', confidence: 1, text: CANCEL }];
    for (const call of calls) call.resolve({ asks: call === calls[0] ? asks : [] });
    await hubbub.settle();
    expect((await chat.session()).isAnswering).toBe(false);
    expect(actions).toEqual([]);
  });

  test('whose answer never comes is reported as one that may have happened', async () => {
    const chat = await after(CANCEL);
    instead = () => expect.fail('The answer is lost.');
    await chat.say('yes');
    await hubbub.advance(MINUTE_MS);
    const text = expect.stringMatching(/Cancel an order \(order number: 1002, .*may have gone through.*a person/);
    expect((await chat.messages()).at(-1)).toMatchObject({ status: 'failed', text });
    expect((await chat.session()).status).toBe('waiting');
  });

  test.each([
    ['claim', agent],
    ['handoff', alice],
    ['close', alice],
  ])('that is under way at a %s is reported, and so is its end', async (move, who) => {
    const chat = await after(CANCEL);
    const { calls } = hubbub.stub('supportSession.action');
    await chat.say('yes');
    await hubbub.post(`${chat.path}/${move}`, {}, who);
    const doubt = (await chat.messages()).find(({ status }) => status === 'uncertain');
    expect(doubt.text).toMatch(/1002.*may have gone through/);
    calls[0].resolve('"Order 1002 is cancelled."');
    await hubbub.settle();
    const { text, sequence } = (await chat.messages()).at(-1);
    expect([text, (await chat.session()).unreadFrom.user]).toEqual(['Order 1002 is cancelled.', sequence]);
  });

  test('never runs in a random dialogue without a yes to its very values', async () => {
    const yeses = ['yes', 'Yes please', '是的', '确认', 'ok'];
    const others = `cancel order 1002 | cancel order 1003, too slow | 取消订单1001，下错单了 | cancel my order | 1001 | 1002
      and 1003? | I meant 1001 | not 1002 | too slow | I found it cheaper | no | never mind | 算了 | maybe | yes? | yes, but 1003
      yes if it is free | don't cancel 1002 | 不要取消 | where is order 1001 | is delivery free? | hello | thanks | I don't know
      cancel order 1001 by mistake and cancel order 1002, too slow | yes, and where is order 1003? | 好像是 | qwerty`;
    const step = fc.oneof(
      { weight: 6, arbitrary: fc.constantFrom(...others.split(/\s*[|\n]\s*/)) },
      { weight: 3, arbitrary: fc.constantFrom(...yeses) },
      { weight: 2, arbitrary: fc.constant(CANCEL) },
    );
    const dialogues = fc.sample(fc.array(step, { minLength: 12, maxLength: 12 }), { seed: 16, numRuns: 120 });
    const chats = await Promise.all(dialogues.map(() => open()));
    for (let turn = 0; turn < 12; turn++) {
      const say = ({ path }, index) => hubbub.post(`${path}/messages`, { text: dialogues[index][turn] }, alice);
      await Promise.all(chats.map(say));
      if (turn % 5 === 4) await hubbub.advance(6 * MINUTE_MS);
    }

    expect(actions.length).toBeGreaterThan(50);
    expect(new Set(actions.map(({ messageId }) => messageId)).size).toBe(actions.length);
    const labels = { mistake: /Ordered by mistake|下错单了/, slow: /Too slow|太慢了/ };
    for (const { sessionId, messageId, slots } of actions) {
      const messages = await chats.find(({ path }) => path.endsWith(sessionId)).messages();
      const at = messages.findIndex(({ id }) => id === messageId);
      const [question, answer] = messages.slice(at - 1, at + 1);
      const story = messages.map(({ text }) => text).join('\n');
      expect(yeses, story).toContain(answer.text);
      expect(question.status, story).toBe('confirming');
      expect(question.text, story).toMatch(new RegExp(`(cancel order|取消订单) ${slots.orderNumber}`));
      expect(question.text, story).toMatch(labels[slots.reason] ?? slots.reason);
      expect(Date.parse(answer.createdAt) - Date.parse(question.createdAt), story).toBeLessThan(6 * MINUTE_MS);
    }
  });
});

describe('understanding', () => {
  test.each([
    "I don't want to talk to a human",
    'no agent please',
    'stop transferring me to a human',
    'no need to transfer me to a person',
    '不要转人工',
    '我不想找人工客服',
    '人工就不用了',
    "please don't cancel order 1002",
    'I do not want to cancel my order',
    "I don't need an invoice",
    "I don't want my order cancelled",
    '别取消订单1002',
    '我不是要取消订单',
  ])('"%s" is not taken as a request', async (text) => {
    expect((await after(text)).last.status).toBe('dropped');
  });

  test.each([
    ["I don't want a bot, get me a person", 'handed_over', 'handoff'],
    ["I don't want this order any more", 'asking', 'cancelOrder'],
    ['这个订单我不要了', 'asking', 'cancelOrder'],
    ["I don't want a human I just want to track order 1001", 'answered', 'orderStatus'],
    ["I didn't get order 1001", 'answered', 'orderStatus'],
    ["I don't know where my order is", 'asking', 'orderStatus'],
    ["Hi, I ordered a teapot last week and it hasn't arrived", 'asking', 'orderStatus'],
    ['你好，我买的东西还没到', 'asking', 'orderStatus'],
    ['my delivery never showed up', 'asking', 'orderStatus'],
    ['has it been sent out yet?', 'asking', 'orderStatus'],
    ['tracking number please', 'asking', 'orderStatus'],
    ['快递怎么还不来', 'asking', 'orderStatus'],
    ['东西寄出来了没有', 'asking', 'orderStatus'],
    ['怎么还不发货，太慢了', 'asking', 'orderStatus'],
    ['Hello, can zebras play oboes', 'unsure', null],
    ['thanks, zebras play oboes well', 'unsure', null],
    ['hi there!', 'answered', 'greeting'],
    ['hello Sam', 'answered', 'greeting'],
  ])('"%s" gets %s for %s', async (text, status, intent) => {
    expect((await after(text)).last).toMatchObject({ status, intent });
  });

  test.each([
    [['paint it', 'not red'], /^Which colour/],
    [['paint it', "I don't like red, blue please"], /^Painted blue/],
    [['paint it', '不要红色要蓝色'], /^Painted blue/],
    [['where is order 1001', 'and 1002?'], /^Order 1002 .* packed/],
    [['when will order 1001 arrive', 'thanks', 'what about order 1003'], /^Your notebook was delivered/],
    [['订单1001到哪了', '那1002呢'], /^订单 1002/],
    [[CANCEL, 'yes', 'and 1003'], /^Shall I cancel order 1003/],
    [['where is my order', "I don't know"], /confirmation email/],
    [['where is my order', "I don't know", '1001'], /^Order 1001/],
    [['我的订单在哪里', '不记得了'], /确认邮件/],
    [['where is my order', "I don't know, get me a person"], /passing you/],
    [['cancel order 1002', 'I found it cheaper elsewhere'], /reason: I found it cheaper elsewhere/],
    [['cancel order 1002', "I don't need it any more"], /reason: I don't need it/],
    [['cancel order 1002', 'the shipping costs too much'], /reason: the shipping/],
    [['cancel order 1002', 'it is 1500 dollars elsewhere'], /order 1002 \(reason: it is 1500/],
    [['cancel order 1002', "I didn't mean to order it"], /reason: I didn't mean/],
    [['cancel order 1002', "I didn't want the duplicate order"], /reason: I didn't want/],
    [['取消订单1002', '别家更便宜'], /原因：别家更便宜/],
    [['cancel order 1002', 'where is order 1001?'], /^Order 1001/],
    [["I don't want to wait, where is order 1001"], /^Order 1001/],
    [['show my orders, I may have lost track'], /From when/],
  ])('%j gets %s', async (texts, expected) => {
    expect((await after(...texts)).last.text).toMatch(expected);
  });

  test('most of the test wordings are understood', async () => {
    for (const { right, inScope } of Object.values(await scoreWordings(hubbub)))
      expect(right / inScope).toBeGreaterThan(0.7);
  });

  test('when unsure it offers its best guesses, and the chosen one keeps the values', async () => {
    const chat = await after('whereabouts regarding 1001');
    expect(chat.last).toMatchObject({ status: 'unsure', choices: expect.arrayContaining(['Track an order']) });
    expect(await chat.ask('Track an order')).toMatch(/^Order 1001/);
  });
});

describe('the conversation', () => {
  const current = async (as) => (await hubbub.get('/v1/sessions/current', { as })).body.session;
  const reuse = async (as) => (await hubbub.post('/v1/sessions', { reuse: true }, { as })).outcome.result.id;

  test("a customer who returns finds the agent's answer unread, and then one new session", async () => {
    expect(await current('cat')).toBeNull();
    const id = await reuse('cat');
    const path = `/v1/sessions/${id}`;
    for (const text of ['One.', 'Two.']) await hubbub.post(`${path}/messages`, { text }, agent);
    await hubbub.post(`${path}/close`, {}, agent);
    expect(await current('cat')).toMatchObject({ id, status: 'closed', unreadFrom: { user: 1 } });
    for (const [sequence, user] of [
      [1, 2],
      [2, null],
      [1, null],
    ]) {
      await hubbub.post(`${path}/read`, { sequence }, { as: 'cat' });
      expect((await current('cat')).unreadFrom.user).toBe(user);
    }
    const next = await Promise.all([reuse('cat'), reuse('cat')]);
    expect(next).toEqual([(await current('cat')).id, next[0]]);
    expect(next[0]).not.toBe(id);
  });

  test('of two open sessions, the one with people is current', async () => {
    const [first] = [await open('dan'), await open('dan')];
    await hubbub.post(`${first.path}/claim`, {}, agent);
    await hubbub.advance(1);
    await open('dan');
    expect(`/v1/sessions/${await reuse('dan')}`).toBe(first.path);
  });

  test("the queue tells of a customer's message until its agent has read it, and a takeover leaves a line", async () => {
    const chat = await open();
    await hubbub.post(`${chat.path}/claim`, {}, agent);
    await chat.say('anyone?');
    await hubbub.post(`${chat.path}/read`, { sequence: 1 }, colleague);
    expect((await hubbub.published('support:queue')).at(-1).session.unreadFrom.agent).toBe(1);
    await hubbub.post(`${chat.path}/read`, { sequence: 1 }, agent);
    expect((await hubbub.published('support:queue')).at(-1).session.unreadFrom.agent).toBeNull();
    await hubbub.post(`${chat.path}/claim`, { force: true }, colleague);
    expect((await chat.messages()).at(-1)).toMatchObject({ status: 'taken_over', author: { name: 'Bo' } });
  });

  test.each([
    ['handoff', {}],
    ['messages', { text: 'can I speak to a person please' }],
  ])('during a hung lookup messages are listed, and POST %s brings a person at once', async (route, body) => {
    hubbub.stub('supportSession.lookup-order');
    const chat = await after('where is order 1001', 'hello?');
    expect(await chat.messages()).toHaveLength(2);
    expect((await chat.session()).isAnswering).toBe(true);
    await hubbub.post(`${chat.path}/${route}`, body, alice);
    expect(await chat.session()).toMatchObject({ status: 'waiting', isAnswering: false });
    await chat.say('still here');
    await hubbub.post(`${chat.path}/release`, {}, alice);
    expect(await chat.session()).toMatchObject({ status: 'bot', isAnswering: false });
    await chat.say('hello');
    const events = await hubbub.published(`session:${chat.path.split('/').at(-1)}`);
    expect(events.slice(-5).map(({ isAnswering }) => isAnswering)).toEqual([false, false, false, true, false]);
  });
});

test('staff list what was not understood by frequency, and download it as text that the evaluation reads', async () => {
  await hubbub.advance(2 * 24 * 60 * MINUTE_MS);
  const formulas = ['=HYPERLINK("zz")', ' +1+qq', '@SUM(zq);=2*vv', '-xq\n=kk'];
  for (const text of ['zebra oboe', 'Zebra, oboe!', 'zebra oboe', '斑马', '斑马', ...formulas]) await after(text);
  const list = async (query) => (await hubbub.get(`/v1/support/misunderstood?days=1&${query}`, agent)).body;
  const { items, nextCursor } = await list('limit=2');
  expect(items).toMatchObject([
    { text: 'zebra oboe', count: 3 },
    { text: '斑马', count: 2 },
  ]);
  expect((await list(`cursor=${nextCursor}`)).items).toHaveLength(4);

  const { body, headers } = await hubbub.get('/v1/support/misunderstood.csv?days=1', agent);
  expect(headers['content-type']).toBe('text/csv; charset=utf-8');
  for (const delimiter of [',', ';']) {
    const cells = parse(body, {
      bom: true,
      delimiter,
      relax_quotes: true,
      relax_column_count: true,
      quote: delimiter === ',' && '"',
    });
    expect(cells.flat().filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([]);
  }
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-misunderstood-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'misunderstood.csv'), body);
  const read = readLabelled(join(folder, 'misunderstood.csv'), 'test');
  expect([read.length, read[1]]).toEqual([6, { text: '斑马', intent: null }]);
});

test("what was not understood goes when its writer is erased, and so does an agent's name from a takeover", async () => {
  const erased = { id: 'eve', name: 'Evelyn', roles: ['agent'] };
  await (await open('eve')).say('xylophone quokka');
  const chat = await open();
  for (const as of [agent.as, erased]) await hubbub.post(`${chat.path}/claim`, { force: true }, { as });
  const seen = async () =>
    JSON.stringify([(await hubbub.get('/v1/support/misunderstood.csv', agent)).body, await chat.messages()]);
  expect(await seen()).toMatch(/quokka.*Evelyn/);
  const admin = { as: { id: 'root', roles: ['admin'] } };
  const { id } = (await hubbub.post('/v1/admin/users/eve/erase', {}, admin)).body;
  await eventually(async () =>
    expect((await hubbub.get(`/v1/admin/erasures/${id}`, admin)).body.step).toBe('finished'),
  );
  expect(await seen()).not.toMatch(/quokka|Evelyn/);
});
