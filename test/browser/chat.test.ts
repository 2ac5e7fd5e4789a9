import { expect, test } from 'vitest';
import { expectPresentable, expectTexts, tokenOf, useSite } from '../support/browser.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';

const hours = {
  phrases: ['when are you open', 'opening hours', 'what time do you close', 'are you open on sunday'],
  reply: {
    text: 'We are open from 9 to 6, Monday to Saturday.',
    attachments: [{ title: 'Our shops', url: 'https://example.com/shops' }],
    choices: ['Thanks', 'Talk to a person'],
  },
};
const { hubbub, visit } = useSite((origin) => ({
  config: { origins: [origin], limits: false, guests: true, support: { intents: { hours } } },
}));

const agent = tokenOf('Alex', { roles: ['agent'] });
const tag = (attributes = '') => `<hubbub-chat token-url="/token" ${attributes}></hubbub-chat>`;
const button = (page, name) => page.getByRole('button', { name, exact: true });
const texts = (page) => page.locator('.bubble .text');
const sessionOf = (user) =>
  eventually(async () => (await hubbub.first.get('/v1/sessions', { as: user })).body.items[0].id);
const answer = (session, text) =>
  hubbub.first.settle('POST', `/v1/sessions/${session}/messages`, { token: agent, body: { text } });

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
  await button(page, 'Open the chat').click();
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

test('through a dropped connection, messages keep their order, and one that cannot be sent keeps its text', async () => {
  const [user, proxy] = [unique('Ann'), await proxyForTest(hubbub.first.url)];
  const page = await visit(tag('inline greeting="Hi"'), { as: user, server: proxy.url });
  // The history is away for longer than a message is tried.
  const headers = { 'retry-after': '11', 'access-control-allow-origin': '*', 'access-control-expose-headers': '*' };
  const history = (url) => url.pathname.endsWith('/messages') && url.search !== '';
  await page.route(history, (route) => route.fulfill({ status: 503, headers }), { times: 1 });
  await say(page, 'Talk to a person');
  await page.getByText('Waiting for a person…').waitFor();
  proxy.cut();
  await page.getByText('Reconnecting…').waitFor();
  await answer(await sessionOf(user), 'Still there?');
  await say(page, 'Lost');
  await page.getByText("Can't reach the server").waitFor();
  expect(await page.getByRole('textbox').inputValue()).toBe('Lost');
  await expectPresentable(page, 'chat-offline');
  await page.getByRole('textbox').press('Enter');
  await say(page, 'and found');
  proxy.restore();
  await eventually(async () => {
    expect((await texts(page).allTextContents()).slice(3)).toEqual(['Still there?', 'Lost', 'and found']);
    expect(await page.locator('[data-sending]').count()).toBe(0);
  });
});

test('a reader who has scrolled up stays there, and is told of new messages', async () => {
  const user = unique('Ann');
  const page = await visit(tag('inline'), { as: user });
  await say(page, 'Talk to a person');
  const session = await sessionOf(user);
  await answer(session, `Long${'\nline'.repeat(40)}`);
  await texts(page).filter({ hasText: 'Long' }).waitFor();
  const log = page.getByRole('log');
  await log.evaluate(
    (box) =>
      new Promise((done) => {
        box.onscroll = () => box.scrollTop === 0 && done();
        box.scrollTo(0, 0);
      }),
  );
  await answer(session, 'More');
  await button(page, 'New messages').waitFor();
  expect(await log.evaluate((box) => box.scrollTop)).toBe(0);
  await button(page, 'New messages').click();
  await eventually(async () => expect(await log.evaluate((box) => box.scrollTop)).toBeGreaterThan(300));
});
