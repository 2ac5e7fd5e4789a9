import { expect, test } from 'vitest';
import { assembleApp } from '../../api/app.ts';
import { buildBot } from '../../features/support/bot/bot.ts';
import { findDates } from '../../features/support/bot/dates.ts';
import { languageOf } from '../../features/support/bot/language.ts';
import { findValues } from '../../features/support/bot/slots.ts';
import { support } from '../../features/support/index.ts';

const assemble = (bot) => () => assembleApp({ features: [support], support: bot });
const sound = { phrases: ['refund me'], reply: 'Done.' };
const run = async () => 1;

test.each([
  [{ phrases: [] }, /has no phrases/],
  [{ phrases: 'refund me' }, /phrases must be array/],
  [{ replies: 'Done.' }, /replies is not a known field/],
  [{ reply: undefined }, /no reply and no action/],
  [{ reply: { text: 'Done.', choice: [] } }, /reply must be a function, a text/],
  [{ action: run }, /both a reply and an action/],
  [{ reply: 'Order {slots.order}' }, /uses \{slots.order\}/],
  [{ reply: { text: 'x', attachments: [{ title: 'x', url: 'ftp://a.example' }] } }, /http or https/],
  [{ slots: { order: { pattern: '\\d+' } } }, /slots.order.prompt is required/],
  [{ slots: { order: { prompt: 'Which?' } } }, /slot "order" needs exactly one extractor/],
  [{ slots: { order: { prompt: 'Which?', pattern: '(' } } }, /slot "order" has a faulty pattern/],
  [{ lookups: { a: { url: 'https://a.example' } } }, /must be signed/],
  [{ lookups: { a: { url: 'file:///a' } } }, /lookups.a.url must be an http/],
  [{ lookups: { a: { run, after: ['b'] } } }, /comes after "b"/],
  [{ lookups: { a: { run, after: ['b'] }, b: { run, after: ['a'] } } }, /a, b wait for each other/],
  [{ phrases: ['Track it!'] }, /phrase "Track it!" is also in intent "track"/],
])('an intent with %j fails at start, by name', (parts, problem) => {
  const start = assemble({ intents: { track: { ...sound, phrases: ['track it'] }, refund: { ...sound, ...parts } } });
  expect(start).toThrow(/^Intent "refund": /);
  expect(start).toThrow(problem);
});

test.each([
  [{ idleMS: 5 }, /config.support.idleMS is not a known field/],
  [{ timeZone: 'Mars' }, /timeZone must be a time zone/],
  [{ classifier: { url: 'https://a.example' } }, /support.classifier: calls to its URL must be signed/],
  [{ knowledge: 'no-such-file.csv' }, /no-such-file.csv: it cannot be read/],
])('a bot with %j fails at start', (bot, problem) => expect(assemble(bot)).toThrow(problem));

test("built-in intents can be reworded or removed, and give way to the adopter's phrases", () => {
  const intents = { greeting: { reply: 'Ahoy.' }, thanks: false, help: { ...sound, phrases: ['Help'] } };
  const bot = buildBot({ intents });
  expect(bot.intents.get('greeting')).toMatchObject({ reply: 'Ahoy.', phrases: expect.arrayContaining(['hello']) });
  expect(bot.intents.has('thanks')).toBe(false);
  expect(bot.examples.filter(({ text }) => /^help$/i.test(text))).toEqual([{ text: 'Help', intent: 'help' }]);
});

// Today is Wednesday, 11 March 2026.
test.each([
  ['what did I order last week?', 'past', '2026-03-02', '2026-03-08'],
  ['上周买的', 'past', '2026-03-02', '2026-03-08'],
  ['Last Month', 'past', '2026-02-01', '2026-02-28'],
  ['去年', 'past', '2025-01-01', '2025-12-31'],
  ['in the last week', 'past', '2026-03-04', '2026-03-11'],
  ['past 30 days', 'past', '2026-02-09', '2026-03-11'],
  ['最近两个月', 'past', '2026-01-11', '2026-03-11'],
  ['yesterday', 'past', '2026-03-10', '2026-03-10'],
  ['前天', 'past', '2026-03-09', '2026-03-09'],
  ['上周五', 'past', '2026-03-06', '2026-03-06'],
  ['on Friday', 'past', '2026-03-06', '2026-03-06'],
  ['on Monday', 'future', '2026-03-16', '2026-03-16'],
  ['in April', 'past', '2025-04-01', '2025-04-30'],
  ['3月5日', 'future', '2027-03-05', '2027-03-05'],
  ['2025-01-02', 'future', '2025-01-02', '2025-01-02'],
  ['25/12/2025', 'past', '2025-12-25', '2025-12-25'],
  ['from March 2 to March 5', 'past', '2026-03-02', '2026-03-05'],
  ['since Monday', 'past', '2026-03-09', '2026-03-11'],
  ['去年12月', 'past', '2025-12-01', '2025-12-31'],
])('%s, in the %s, is %s to %s', (text, direction, from, to) => {
  expect(findDates(text, '2026-03-11', direction).map(({ value }) => value)).toEqual([{ from, to }]);
});

test.each(['01/02/2026', 'order 1001', 'may I have it now', 'at 5pm', 'before Monday', '99999999 days ago'])(
  '%s gives no date',
  (text) => {
    expect(findDates(text, '2026-03-11', 'past')).toEqual([]);
  },
);

test.each([
  ['I ordered the RED one', ['red']],
  ['dark red please', ['dark red']],
  ['我要red的', ['red']],
  ['I ordered it', []],
])('the choices in "%s" are %j', (text, values) => {
  const slot = { prompt: '?', choices: ['red', 'dark red'] };
  expect(findValues(slot, text, () => '').map(({ value }) => value)).toEqual(values);
});

test('a code does not change the language, and a sentence does', () => {
  const texts = ['ABC-1234', '1001', 'where is it', '我的iPhone呢'];
  expect(texts.map((text) => languageOf(text, 'zh', 'en'))).toEqual(['zh', 'zh', 'en', 'zh']);
});
