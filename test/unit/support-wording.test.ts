// All wordings are model-written.
import { expect, test } from 'vitest';
import { findDates } from '../../features/support/bot/dates.ts';
import { findValues } from '../../features/support/bot/slots.ts';
import { isClearYes } from '../../features/support/wording/answers.ts';

const list = (texts: string) => texts.split(/\s*[|\n]\s*/);
const ACT = [['Cancel an order', '取消订单'], ['1002']];

test.each(
  list(`Yes | YES!! | ｙｅｓ | yep, go ahead | yes please | Yes, cancel it. | yes cancel order 1002 | ok | sure | that’s right
  I confirm | yes thanks | 👍🏽 | 是 | 是的 | 对的 | 好的 | 确认 | 确定取消 | 是的，取消吧 | 没错 | 可以 | 嗯，好的`),
)('"%s" is a clear yes', (text) => expect(isClearYes(text, ...ACT)).toBe(true));

test.each(
  list(`yes? | yes... | yeah no | yeah right | yes but wait | yes 1003 | yes if it is late | not sure | I guess so | ok thanks
  is that ok | cancel | yesterday | yes, don't | ok keep it | yes tomorrow | probably yes | ok 🤔 | sure, refund it | 1002
  confirm my order | please correct it | 确认订单 | 是我的订单 | 对了 | 行了行了 | 帮我确认 | 请确认 | 这个是我的 | please confirm 1002 | ok and
  不是 | 不对 | 不好 | 不确定 | 是吗 | 是吧 | 好像是 | 你好 | 对不起 | 可以吗 | 是不是 | 好的，先别 | 取消 | 嗯 | 好的谢谢 | 可是 | 行不行`),
)('"%s" is no clear yes', (text) => expect(isClearYes(text, ...ACT)).toBe(false));

const colour = { prompt: '?', choices: { red: ['red', '红色'], blue: ['blue', '蓝色'], none: ['no colour'] } };
const order = { prompt: '?', pattern: /\d{4}/ };
const day = { prompt: '?', date: 'future' };
test.each([
  ...list(`not red | anything but red | I don’t want the red one | no red | red is not for me | neither red nor blue
    any colour except red | 不要红色 | 红色不行 | 除了红色都可以 | 我不喜欢红色 | 别用红色`).map((text) => [
    text,
    colour,
    [],
  ]),
  ...list(`blue, not red | not red but blue | blue instead of red | no, blue | I hate red I want blue | 不要红色，蓝色
    不是红色是蓝色 | 蓝色不错 | 特别喜欢蓝色`).map((text) => [text, colour, ['blue']]),
  ['no colour', colour, ['none']],
  ['I never got 1001', order, ['1001']],
  ['order no 1001', order, ['1001']],
  ['1001, not order #1002', order, ['1001']],
  ['不是订单1002，是1001', order, ['1001']],
  ["I can't do Friday", day, []],
])('"%s" rules out what it should', (text, slot, values) => {
  const wanted = findValues(slot, text.normalize('NFKC'), () => '2026-03-11').filter(({ isRuledOut }) => !isRuledOut);
  expect(wanted.map(({ value }) => value)).toEqual(values);
});

test.each(
  list(`I sat at home all day | the sun hat I ordered | what I got for the sun | we wed soon | it may be lost | this may help
  order 2 may be late | a gift for Jan from me | my name is April | they march on | c'mon | I sat 3 hours | an august occasion`),
)('"%s" names no date', (text) => expect(findDates(text, '2026-03-11', 'past')).toEqual([]));

test.each(
  list(`Sat | sun please | what did I buy on Sat? | last Wed | what did I order in May | in March I bought it | on May 5 I ordered
  orders from 5 Jan | the Mar 3rd order | since Mon | orders for June`),
)('"%s" names a date', (text) => expect(findDates(text, '2026-03-11', 'past')).toHaveLength(1));
