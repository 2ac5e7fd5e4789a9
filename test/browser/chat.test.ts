import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { button, expectPresentable, expectTexts, returnTo, secondTab, tokenOf, useSite } from '../support/browser.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { lossyProxyForTest } from '../support/lossy-proxy.ts';
import { gate } from '../support/workshop.ts';

const MESSAGES = /^POST .*\/messages$/;

/** The shop's service. It notes each call, and answers once `shopIsFree` has. */
const calls = [];
let shopIsFree = Promise.resolve();
const shop = createServer(({ url }, response) => {
  calls.push(url);
  void shopIsFree.then(() => response.writeHead(200, { 'content-type': 'application/json' }).end('"Done."'));
});
await once(shop.listen(0, '127.0.0.1'), 'listening');
afterAll(() => shop.close().closeAllConnections());
const shopUrl = `http://127.0.0.1:${shop.address().port}`;

function stallShop() {
  const { opened, open } = gate();
  shopIsFree = opened;
  onTestFinished(open);
  return open;
}

// The phrases are model-written.
const parcel = {
  phrases: ['where is my parcel', 'track my parcel', 'has my parcel shipped', 'when does the parcel come'],
  lookups: { parcel: { url: `${shopUrl}/parcel` } },
  reply: 'It is on its way.',
};
const cancel = {
  phrases: ['cancel my order', 'stop my order', 'please cancel the order', 'I want to cancel'],
  action: { url: `${shopUrl}/cancel` },
};
const hours = {
  phrases: ['when are you open', 'opening hours', 'what time do you close', 'are you open on sunday'],
  reply: {
    text: 'We are open from 9 to 6, Monday to Saturday.',
    attachments: [{ title: 'Our shops', url: 'https://example.com/shops' }],
    choices: ['Thanks', 'Talk to a person'],
  },
};
const support = {
  secret: `whsec_${Buffer.alloc(32, 1).toString('base64')}`,
  calls: { timeoutMs: 50_000 },
  intents: { hours, parcel, cancel },
};
const { hubbub, visit, setSiteToken } = useSite((origin) => ({
  config: { origins: [origin], limits: false, guests: true, support },
}));

const agent = tokenOf('Alex', { roles: ['agent'] });
const tag = (attributes = '') => `<hubbub-chat token-url="/token" ${attributes}></hubbub-chat>`;
const texts = (page) => page.locator('.bubble .text');
const sessionOf = (user) =>
  eventually(async () => (await hubbub.first.get('/v1/sessions', { as: user })).body.items[0].id);
const answer = (session, text) =>
  hubbub.first.settle('POST', `/v1/sessions/${session}/messages`, { token: agent, body: { text } });

const move = (session, to) => hubbub.first.settle('POST', `/v1/sessions/${session}/${to}`, { token: agent });
const written = (page) => page.locator('.from-user .text');
const typing = (page) => page.getByRole('img', { name: 'The assistant is writing' });

/** On the page, and on the server in the user's only session. */
async function expectDelivered(page, user, expected) {
  await expectTexts(page.locator('.from-user:not([data-sending]) .text'), expected);
  await expectTexts(written(page), expected);
  const sessions = await eventually(async () => {
    const { items } = (await hubbub.first.get('/v1/sessions', { as: user })).body;
    expect(items).toHaveLength(1);
    return items;
  });
  const { items } = (await hubbub.first.get(`/v1/sessions/${sessions[0].id}/messages?limit=100`, { as: user })).body;
  expect(items.flatMap(({ from, text }) => (from === 'user' ? text : []))).toEqual(expected);
}

async function openChat(options = {}, attributes = 'inline') {
  const network = await lossyProxyForTest(hubbub.first.url);
  const user = unique('Ann');
  return { user, network, page: await visit(tag(attributes), { as: user, server: network.url, ...options }) };
}

async function waitForPerson(page, user) {
  await say(page, 'Talk to a person');
  await page.getByText('Waiting for a person…').waitFor();
  return sessionOf(user);
}

async function say(page, text) {
  await page.getByRole('textbox').fill(text);
  await page.keyboard.press('Enter');
}

test('the bot answers, a quick reply fetches a person, and the chat goes on after a reload', async () => {
  const user = unique('Ann');
  const page = await visit(tag(), { as: user });
  await button(page, 'Open the chat').click();
  await page.locator('textarea:focus').waitFor();
  await say(page, 'When are you open?');
  expect(await page.getByRole('link', { name: 'Our shops' }).getAttribute('href')).toBe('https://example.com/shops');
  await expectPresentable(page, 'chat-bot');
  await button(page, 'Talk to a person').click();
  await page.getByText('Waiting for a person…').waitFor();
  await page.keyboard.press('Escape');
  await page.locator('.launcher:focus').waitFor();

  await answer(await sessionOf(user), 'Hi, <b>Ann</b>. What can I do?');
  await button(page, 'Open the chat, 1 unread').waitFor();
  await expectPresentable(page, 'chat-unread');
  await page.reload();
  await button(page, 'Open the chat, 1 unread').click();
  await page.getByText("You're chatting with Alex").waitFor();
  await expectTexts(texts(page), [
    'Hello! How can we help?',
    'When are you open?',
    hours.reply.text,
    'Talk to a person',
    "I'm passing you to a person, who will reply here.",
    'Hi, <b>Ann</b>. What can I do?',
  ]);
  await expectPresentable(page, 'chat-agent');

  await button(page, 'More actions').click();
  await button(page, 'End this chat').click();
  await expectPresentable(page, 'chat-ending');
  await page.keyboard.press('Enter');
  await say(page, 'That was a slip');
  await page.locator('.from-user:not([data-sending])', { hasText: 'That was a slip' }).waitFor();
  await button(page, 'More actions').click();
  await button(page, 'End this chat').click();
  await button(page, 'End chat').click();
  await page.getByText('This chat has ended').waitFor();
  await expectPresentable(page, 'chat-ended');
  await button(page, 'Start a new chat').click();
  await say(page, 'Thanks');
  await expectTexts(texts(page), ['Hello! How can we help?', 'Thanks', 'Glad to help.']);
});

test('a guest chats in Chinese', async () => {
  const page = await visit(tag('inline'), { lang: 'zh-CN' });
  await say(page, '你好');
  await button(page, '转人工').waitFor();
  await expectPresentable(page, 'chat-zh');
});

test.each([
  ['user', {}],
  ['guest', { as: undefined }],
])('two tabs that a %s opened before the first message write in one chat', async (_, options) => {
  const { page, network } = await openChat(options);
  // A tab hears late of another's write. For the guest's token, these never do.
  await page.context().addInitScript(() => {
    const { setItem } = Storage.prototype;
    Storage.prototype.setItem = function (key, value) {
      if (!key.includes(' guest ')) return setItem.call(this, key, value);
      addEventListener('pagehide', () => setItem.call(this, key, value));
    };
  });
  await page.reload();
  const tab = await secondTab(page);
  const release = network.hold(/^POST/);
  await say(page, 'Talk to a person');
  await written(tab).waitFor();
  await say(tab, 'From the second tab');
  await eventually(() => expect(network.seen.filter((line) => line.startsWith('POST'))).toHaveLength(2));
  release();
  const expectBoth = (each) =>
    expectTexts(each.locator('.from-user:not([data-sending]) .text'), ['Talk to a person', 'From the second tab']);
  for (const each of [page, tab]) await expectBoth(each);
  await tab.reload();
  await tab.getByText('Waiting for a person…').waitFor();
  await expectBoth(tab);
  expect(new Set(network.seen.filter((line) => MESSAGES.test(line))).size).toBe(1);
});

test('an answer in a chat that was closed meanwhile is unread on return, until it has been seen', async () => {
  const { page, user } = await openChat({}, '');
  await button(page, 'Open the chat').click();
  const session = await waitForPerson(page, user);
  await page.goto('about:blank');
  await answer(session, 'Your refund is on its way.');
  await move(session, 'close');
  await page.goBack();
  await button(page, 'Open the chat, 1 unread').click();
  await page.getByText('This chat has ended').waitFor();
  await expectTexts(page.locator('.line.new + .message .text'), ['Your refund is on its way.']);
  await expectPresentable(page, 'chat-returned');
  await eventually(async () =>
    expect((await hubbub.first.get(`/v1/sessions/${session}`, { as: user })).body.unreadFrom.user).toBeNull(),
  );
  await page.reload();
  await button(page, 'Open the chat').click();
  await page.getByText('Your refund is on its way.').waitFor();
  expect(await page.locator('.line.new').count()).toBe(0);
});

test('messages sent during a slow lookup outlast a reload, as does a draft', async () => {
  const { page, user, network } = await openChat();
  const freeShop = stallShop();
  await say(page, 'Where is my parcel');
  await typing(page).waitFor();
  const release = network.hold(MESSAGES);
  for (const text of ['Thanks', 'Thanks', 'Opening hours']) await say(page, text);
  await page.getByRole('textbox').fill('And one more');
  await page.reload();
  await expectTexts(written(page), ['Where is my parcel', 'Thanks', 'Thanks', 'Opening hours']);
  release();
  await expectDelivered(page, user, ['Where is my parcel', 'Thanks', 'Thanks', 'Opening hours']);
  await typing(page).waitFor();
  freeShop();
  await page.getByText(hours.reply.text).waitFor();
  await typing(page).waitFor({ state: 'detached' });
  expect(await page.getByRole('textbox').inputValue()).toBe('And one more');
});

test('through a long cut and lost answers, messages arrive once and in order', async () => {
  const { page, user, network } = await openChat();
  await page.clock.install();
  const session = await waitForPerson(page, user);
  network.cut();
  await page.getByText('Reconnecting…').waitFor();
  await answer(session, 'Still there?');
  for (const text of ['One', 'Two', 'Three']) {
    await say(page, text);
    await page.clock.fastForward(6000);
  }
  await page.getByText('Not sent yet').nth(2).waitFor();
  await expectPresentable(page, 'chat-offline');
  const hearAgain = network.dropAnswers(MESSAGES);
  network.restore();
  await page.clock.fastForward(10_000);
  await page.locator('.from-user:not([data-sending])', { hasText: 'One' }).waitFor();
  await expectTexts(written(page), ['Talk to a person', 'One', 'Two', 'Three']);
  hearAgain();
  await page.clock.fastForward(10_000);
  await expectDelivered(page, user, ['Talk to a person', 'One', 'Two', 'Three']);
  await page.getByText('Still there?').waitFor();
});

test('what is sent just as the chat is closed is kept, and goes to the next chat', async () => {
  const { page, user, network } = await openChat({ lang: 'zh-CN' });
  await say(page, '转人工');
  await page.getByText('正在等待人工客服…').waitFor();
  const session = await sessionOf(user);
  await answer(session, '还有别的问题吗？');
  await page.getByText('还有别的问题吗？').waitFor();
  const release = network.hold(MESSAGES);
  await say(page, '你好');
  await move(session, 'close');
  release();
  await expectTexts(page.getByRole('alert'), ['本次对话已结束，请发起新对话后再发送。']);
  await expectPresentable(page, 'chat-refused-zh');
  await button(page, '发起新对话').click();
  await expectTexts(page.locator('.from-user:not([data-sending]) .text'), ['你好']);
  await page.getByText('智能助手为您服务').waitFor();
});

test('a person is fetched at once during a hung lookup, and the bot comes back without pretending to write', async () => {
  const { page, user } = await openChat();
  stallShop();
  await say(page, 'Where is my parcel');
  await typing(page).waitFor();
  await button(page, 'More actions').click();
  await button(page, 'Talk to a person').click();
  await page.getByText('Waiting for a person…').waitFor();
  await say(page, 'Anyone?');
  await expectDelivered(page, user, ['Where is my parcel', 'Anyone?']);
  await expectPresentable(page, 'chat-waiting');
  await button(page, 'Back to the assistant').click();
  await page.getByText('Automated assistant').waitFor();
  expect(await typing(page).count()).toBe(0);
  await page.reload();
  await written(page).last().waitFor();
  expect(await typing(page).count()).toBe(0);
});

test('an action waits for Yes, which a double click gives once, and a best guess is one click away', async () => {
  const { page, user } = await openChat();
  await say(page, 'Cancel my order');
  await button(page, 'No').waitFor();
  await expectPresentable(page, 'chat-confirming');
  expect(calls).not.toContain('/cancel');
  await button(page, 'Yes').dblclick();
  await page.getByText('Done.').waitFor();
  await expectDelivered(page, user, ['Cancel my order', 'Yes']);
  expect(calls.filter((url) => url === '/cancel')).toHaveLength(1);

  await say(page, 'shipped');
  const guess = page.locator('.choices').getByRole('button', { name: /parcel/i });
  await guess.waitFor();
  await expectPresentable(page, 'chat-guesses');
  await guess.click();
  await page.getByText('It is on its way.').waitFor();
});

test('when a sign-in runs out it offers another, and the chat then goes on', async () => {
  const { page, user, network } = await openChat({}, 'inline sign-in-url="/in"');
  const session = await waitForPerson(page, user);
  await page.getByRole('textbox').fill('Still here');
  // Only the socket meets the expired token.
  await setSiteToken(page, tokenOf(user, { exp: 1 }));
  await Promise.all([page.waitForResponse('**/token'), returnTo(page)]);
  network.cut();
  network.restore();
  await page.getByRole('link', { name: 'Sign in' }).waitFor();
  await page.keyboard.press('Enter');
  await expectTexts(page.locator('.titles p'), ['Signed out']);
  await expectPresentable(page, 'chat-signed-out');
  await answer(session, 'Hello again');
  await setSiteToken(page, tokenOf(user));
  await returnTo(page);
  await page.getByText('Hello again').waitFor();
  await expectDelivered(page, user, ['Talk to a person', 'Still here']);
  await page.getByText("You're chatting with Alex").waitFor();
});

test('a reader who has scrolled up stays there, and is told of new messages', async () => {
  const user = unique('Ann');
  const page = await visit(tag('inline'), { as: user });
  await say(page, 'Talk to a person');
  const session = await sessionOf(user);
  await answer(session, `Long${'\nline'.repeat(40)}`);
  await texts(page).filter({ hasText: 'Long' }).waitFor();
  const log = page.getByRole('log');
  // A reader scrolls for many frames. One jump can be undone by a render within the same frame.
  await log.evaluate(async (box) => {
    do {
      box.scrollTo(0, 0);
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    } while (box.scrollTop > 0);
  });
  await answer(session, 'More');
  await button(page, 'New messages').waitFor();
  expect(await log.evaluate((box) => box.scrollTop)).toBe(0);
  await button(page, 'New messages').click();
  await eventually(async () => expect(await log.evaluate((box) => box.scrollTop)).toBeGreaterThan(300));
});
