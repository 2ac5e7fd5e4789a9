// The made-up shop's orders, and its answers about them.
import type { DateRange, Question } from 'hubbub/features';

const STATUSES = {
  packing: { en: 'being packed', zh: '正在打包' },
  shipped: { en: 'on its way', zh: '正在运送中' },
  delivered: { en: 'delivered', zh: '已送达' },
  cancelled: { en: 'cancelled', zh: '已取消' },
};

interface Order {
  number: string;
  owner: string;
  item: { en: string; zh: string };
  status: keyof typeof STATUSES;
  placedOn: string;
  arrivesOn: string;
}

const inDays = (count: number) => new Date(Date.now() + count * 86_400_000).toISOString().slice(0, 10);
const order = (number: string, owner: string, en: string, zh: string, status: Order['status'], ageDays: number) => ({
  ...{ number, owner, item: { en, zh }, status },
  ...{ placedOn: inDays(-ageDays), arrivesOn: inDays(9 - ageDays) },
});

/** By path. Each gives JSON, or null for an order that is not the asking user's. */
export function createAnswers(): Record<string, (question: Question) => unknown> {
  const orders: Order[] = [
    order('1001', 'alice', 'teapot', '茶壶', 'shipped', 7),
    order('1002', 'alice', 'desk lamp', '台灯', 'packing', 0),
    order('1003', 'alice', 'notebook', '笔记本', 'delivered', 40),
    order('2001', 'bob', 'umbrella', '雨伞', 'shipped', 4),
  ];
  // `user` comes from a verified token. The number is only what somebody typed.
  const ownedBy = ({ user }: Question) => orders.filter(({ owner }) => owner === user.id);
  const aboutOne = (answer: (found: Order, question: Question) => unknown) => (question: Question) => {
    const found = ownedBy(question).find(({ number }) => number === question.slots.orderNumber);
    return found ? answer(found, question) : null;
  };
  const say = ({ language }: Question, text: { en: string; zh: string }) => (language === 'zh' ? text.zh : text.en);
  const describe = ({ number, item, status, placedOn }: Order, question: Question) => ({
    number,
    item: say(question, item),
    status: say(question, STATUSES[status]),
    placedOn,
    invoiceUrl: `https://shop.example/invoices/${number}.pdf`,
  });

  return {
    '/order': aboutOne(describe),
    '/orders'(question) {
      const { from, to } = question.slots.period as DateRange;
      return ownedBy(question)
        .filter(({ placedOn }) => from <= placedOn && placedOn <= to)
        .map((found) => describe(found, question));
    },
    '/delivery': aboutOne(({ status, arrivesOn }, question) => {
      const expected = { en: `should arrive on ${arrivesOn}`, zh: `预计 ${arrivesOn} 送达` };
      const ended = { en: `was ${STATUSES[status].en}`, zh: STATUSES[status].zh };
      return { forecast: say(question, status === 'packing' || status === 'shipped' ? expected : ended) };
    }),
    // A call may come twice, and then gets the same answer.
    '/cancel': aboutOne((found) => {
      if (found.status === 'packing') found.status = 'cancelled';
      if (found.status === 'cancelled')
        return { en: `Order ${found.number} is cancelled.`, zh: `订单 ${found.number} 已取消。` };
      const text = {
        en: `Order ${found.number} has already left us, so a person will help you with it.`,
        zh: `订单 ${found.number} 已经发出，人工客服会为您处理。`,
      };
      return { text, handoff: true };
    }),
  };
}
