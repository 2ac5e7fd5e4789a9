import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { createShopService } from '../../examples/shop/service.ts';
import { SHOP_SECRET } from '../../examples/shop/settings.ts';
import { openSession } from '../fixtures/support-customer.ts';
import { eventually, useHubbub } from '../support/hubbub.ts';

const shop = createShopService(SHOP_SECRET);
const shopUrl = () => `http://127.0.0.1:${shop.address().port}`;
afterAll(() => void shop.close().closeAllConnections());
const hubbub = useHubbub(async () => {
  await once(shop.listen(0, '127.0.0.1'), 'listening');
  const config = fileURLToPath(new URL('../../examples/shop/hubbub.config.ts', import.meta.url));
  return { config, env: { SHOP_URL: shopUrl(), SHOP_SECRET } };
});

/** Gives the function that says something and waits for the bot's answers to it. */
async function talkAs(user: string) {
  const customer = await openSession(hubbub, user);
  return async (text: string) => {
    const { id } = await customer.say(text);
    return eventually(async () => {
      const replies = (await customer.fromBot()).filter(({ replyTo }) => replyTo === id);
      expect(replies).not.toEqual([]);
      return { ...replies[0], text: replies.map((reply) => reply.text).join(' | ') };
    });
  };
}

test.each([
  [
    [
      'Where is my order, and when will it arrive?',
      /^Track an order \/ Get a delivery date: What is your order number\?$/,
    ],
    ['12345', /^An order number has four digits\. Track an order/],
    ['my order number is 1001', /^Order 1001 \(teapot\) is on its way\. \| Your teapot should arrive on \d{4}-/],
    ['what did I buy last week?', /1001 {2}teapot/],
    ['do you take PayPal for payment?', /^We take Visa/],
    ['tell me a joke about penguins', /not sure/],
  ],
  [
    ['我的订单到哪里了？什么时候可以送到？', /^查询订单 \/ 查询送达时间：请问您的订单号是多少？$/],
    ['１００１', /^订单 1001（茶壶）正在运送中。 \| 您的茶壶预计 .* 送达。$/],
    ['上周我买了哪些东西', /1001 {2}茶壶/],
    ['请问运费多少', /包邮/],
    ['今天天气怎么样', /不确定/],
    ['帮我转人工', /正在为您转接/],
  ],
  [
    ['hi, where is order 1003?', /^Order 1003 \(notebook\) is delivered\.$/],
    ['When will it arrive?', /^Your notebook was delivered\.$/],
    ['please cancel order 1002', /^Cancel an order: Why would/],
    ['Ordered by mistake', /^Shall I cancel order 1002 \(reason: Ordered by mistake\)\?$/],
    ['Yes', /^Order 1002 is cancelled\.$/],
  ],
])('a conversation that begins %s', async (...turns) => {
  const say = await talkAs('alice');
  for (const [text, expected] of turns) expect((await say(text)).text, text).toMatch(expected);
});

test('an invoice comes as a link', async () => {
  const { attachments } = await (await talkAs('bob'))('I need the invoice for 2001');
  expect(attachments).toEqual([{ title: 'Invoice', url: 'https://shop.example/invoices/2001.pdf' }]);
});

test.each(['where is order #', 'when will order # arrive', 'invoice for order #', 'cancel order #, it was a mistake'])(
  "somebody else's order reads like one that does not exist: %s",
  async (question) => {
    const say = await talkAs('bob');
    for (const number of ['1001', '9999']) {
      const text = `I can't find order ${number} among yours.`;
      const first = await say(question.replace('#', number));
      expect(first.status === 'confirming' ? await say('yes') : first).toMatchObject({
        text,
        status: 'not_found',
        attachments: [],
      });
    }
  },
);

test('the service refuses a call that is not signed', async () => {
  const body = JSON.stringify({ user: { id: 'alice' }, slots: { orderNumber: '1001' } });
  expect((await fetch(`${shopUrl()}/order`, { method: 'POST', body })).status).toBe(401);
});
