import { Type } from 'hubbub';
import { type Bot, defineBot, defineIntent } from 'hubbub/features';
import { outOfScope, phrases } from './phrases.ts';

const Order = Type.Object({
  number: Type.String(),
  item: Type.String(),
  status: Type.String(),
  placedOn: Type.String(),
  invoiceUrl: Type.String(),
});

const orderNumber = {
  // Not the year of a date.
  pattern: /(?<![\d/-])\d{3,10}(?![\d/年-])/,
  prompt: { en: 'What is your order number?', zh: '请问您的订单号是多少？' },
  help: {
    en: 'It is in your confirmation email. I can also list your orders, or a person can help you.',
    zh: '订单号在确认邮件里。我也可以列出您的订单，或者为您转人工客服。',
  },
  check: (number: string) =>
    number.length === 4 || { en: 'An order number has four digits.', zh: '订单号是四位数字。' },
};

// The same words whether the order is somebody else's or nobody's.
const notFound = {
  en: "I can't find order {slots.orderNumber} among yours.",
  zh: '在您的订单中没有找到 {slots.orderNumber}。',
};

export function shopBot(shopUrl: string, secret: string): Bot {
  const order = { url: `${shopUrl}/order`, schema: Order };
  const delivery = { url: `${shopUrl}/delivery`, schema: Type.Object({ forecast: Type.String() }) };

  return defineBot({
    secret,
    outOfScope,
    knowledge: new URL('./faq.csv', import.meta.url),
    sentiment: async (texts) => texts.map((text) => /\b(furious|useless|scam)\b|气死|骗子|投诉/i.test(text)),
    intents: {
      orderStatus: defineIntent({
        title: { en: 'Track an order', zh: '查询订单' },
        phrases: phrases.orderStatus,
        slots: { orderNumber },
        lookups: { order },
        reply: {
          text: {
            en: 'Order {slots.orderNumber} ({results.order.item}) is {results.order.status}.',
            zh: '订单 {slots.orderNumber}（{results.order.item}）{results.order.status}。',
          },
          choices: [{ en: 'When will it arrive?', zh: '什么时候能到？' }],
        },
        notFound,
      }),
      deliveryTime: defineIntent({
        title: { en: 'Get a delivery date', zh: '查询送达时间' },
        phrases: phrases.deliveryTime,
        slots: { orderNumber: { ...orderNumber, remember: true } },
        lookups: { order, delivery },
        reply: {
          en: 'Your {results.order.item} {results.delivery.forecast}.',
          zh: '您的{results.order.item}{results.delivery.forecast}。',
        },
        notFound,
      }),
      listOrders: defineIntent({
        title: { en: 'List my orders', zh: '列出我的订单' },
        phrases: phrases.listOrders,
        slots: {
          period: {
            date: 'past',
            prompt: { en: 'From when? For example, "last week".', zh: '请问是什么时候的订单？比如“上周”。' },
          },
        },
        lookups: { orders: { url: `${shopUrl}/orders`, schema: Type.Array(Order) } },
        reply: ({ results: { orders }, slots: { period } }) =>
          orders.map(({ number, item, placedOn }) => `${placedOn}  ${number}  ${item}`).join('\n') || {
            en: `You placed no orders from ${period.from} to ${period.to}.`,
            zh: `您在 ${period.from} 至 ${period.to} 没有订单。`,
          },
      }),
      cancelOrder: defineIntent({
        title: { en: 'Cancel an order', zh: '取消订单' },
        phrases: phrases.cancelOrder,
        slots: {
          orderNumber,
          reason: {
            prompt: { en: 'Why would you like to cancel it?', zh: '请问取消的原因是什么？' },
            choices: {
              mistake: [{ en: 'Ordered by mistake', zh: '下错单了' }, 'mistake', '下错'],
              slow: [{ en: 'Too slow', zh: '太慢了' }, 'slow', '太慢'],
              other: [{ en: 'Another reason', zh: '其他原因' }],
            },
            freeText: true,
          },
        },
        confirm: {
          en: 'Shall I cancel order {slots.orderNumber} (reason: {slots.reason})?',
          zh: '确认要取消订单 {slots.orderNumber}（原因：{slots.reason}）吗？',
        },
        action: { url: `${shopUrl}/cancel` },
        notFound,
      }),
      invoice: defineIntent({
        title: { en: 'Get an invoice', zh: '获取发票' },
        phrases: phrases.invoice,
        slots: { orderNumber: { ...orderNumber, remember: true } },
        lookups: { order },
        reply: {
          text: {
            en: 'Here is the invoice for order {slots.orderNumber}.',
            zh: '这是订单 {slots.orderNumber} 的发票。',
          },
          attachments: [{ title: { en: 'Invoice', zh: '发票' }, url: '{results.order.invoiceUrl}' }],
        },
        notFound,
      }),
    },
  });
}
