// Days and periods in English and Chinese. chrono reads the days; it takes "last week" for one day, so periods are ours.
import type { ParsedComponents } from 'chrono-node';
import * as english from 'chrono-node/en';
import * as chinese from 'chrono-node/zh';
import type { Found } from './slots.ts';

type Unit = 'day' | 'week' | 'month' | 'year';
type Direction = 'past' | 'future';
type Span = [from: Date, to: Date];

const WORDS = (...lists: string[]) =>
  new Map(lists.flatMap((list) => list.split(' ').map((word, index) => [word, index + 1] as const)));
const COUNTS = WORDS('one two three four five six seven eight nine ten', '一 二 三 四 五 六 七 八 九 十', '1 两');
const UNITS: Record<string, Unit> = { 天: 'day', 周: 'week', 星期: 'week', 礼拜: 'week', 月: 'month', 年: 'year' };
const STEPS: Record<string, number> = { last: -1, previous: -1, next: 1, 上上: -2, 上: -1, 去: -1, 下: 1, 明: 1 };

const CALENDAR_PERIODS = [
  /(?<!\b(?:the|(?:mon|tues|wednes|thurs|fri|satur|sun)day(?: of)?) )\b(last|previous|this|next) (week|month|year)\b/gi,
  /(上上|上|这|本|下)个?(周|星期|礼拜|月)(?![一二三四五六日天末]|\d+[号日])/g,
  /(去|今|明)(年)(?![\d一二三四五六七八九十]+月)/g,
];
const CHINESE_MONTHS = [/(?<![\d年])(?:(去|今|明)年|(\d{4})年)?(1[0-2]|0?[1-9])月(?![\d一二三四五六七八九十])/g];
const ROLLING_PERIODS = [
  /\b(?:(?:the )?(?:last|past)|the (next)|(next)) (?:(\d{1,3}|[a-z]+) )?(day|week|month|year)s?\b/gi,
  /(?:最近|过去|近|(未来)|(接下来))的?(\d{1,3}|[一二两三四五六七八九十])个?(天|周|星期|礼拜|月|年)/g,
];
/** 01/02/2026 is January to some and February to others. */
const AMBIGUOUS = /(?<![\d/.-])(0?[1-9]|1[0-2])[/.-](?!0?\1(?!\d))(0?[1-9]|1[0-2])(?!\d)/;

/** Names of days and months that are also everyday words or people's names. */
const ALSO_A_WORD = /\b(?:sun|mon|wed|sat|jan|mar|march|april|may|june?|aug|august|sep|oct|dec)\b/i;
const LEADS_TO_DATE = /\b(?:on|in|since|from|during|until|till|last|next|this|for|about|or|not)\s+$/i;
const LEADS_TO_MONTH = /\b(?:in|since|during|last|next) (?:march|april|may|june|august)\b(?!['’])/i;
const FOLLOWS_DATE = /^\s*(?:$|[,.;!?]|(?:please|morning|afternoon|evening|night|at|or|and|to|then|works|is fine)\b)/i;

/** "I sat at home" and "it may be lost" name no date. Such a word needs two signs of being one, or to stand alone. */
function isEverydayWord(text: string, index: number, words: string): boolean {
  const at = ALSO_A_WORD.exec(words);
  if (!at) return false;
  const [before, after] = [text.slice(0, index + at.index), text.slice(index + words.length)];
  if (!/\p{L}/u.test(text.slice(0, index) + after.replace(/please/i, ''))) return false;
  if (LEADS_TO_MONTH.test(text.slice(Math.max(0, index - 7), index + words.length + 1))) return false;
  const isLedTo = LEADS_TO_DATE.test(before) || LEADS_TO_DATE.test(text.slice(0, index));
  const signs = [isLedTo, FOLLOWS_DATE.test(after), /\d/.test(words), /\d(?:st|nd|rd|th)|\d{4}/.test(words)];
  return signs.filter(Boolean).length < 2;
}

const dayOf = (year: number, month: number, day: number) => new Date(Date.UTC(year, month, day));
const iso = (date: Date) => date.toISOString().slice(0, 10);

const isSensible = ([from, to]: Span) => from <= to && from.getUTCFullYear() > 1900 && to.getUTCFullYear() < 10_000;

function shift(date: Date, unit: Unit, count: number): Date {
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()];
  if (unit === 'day' || unit === 'week') return dayOf(year, month, day + count * (unit === 'week' ? 7 : 1));
  const toMonth = month + count * (unit === 'year' ? 12 : 1);
  return dayOf(year, toMonth, Math.min(day, dayOf(year, toMonth + 1, 0).getUTCDate()));
}

/** Weeks start on Monday. */
function periodAround(date: Date, unit: Unit): Span {
  const start =
    unit === 'week'
      ? shift(date, 'day', -((date.getUTCDay() + 6) % 7))
      : dayOf(date.getUTCFullYear(), unit === 'month' ? date.getUTCMonth() : 0, 1);
  return [start, shift(shift(start, unit, 1), 'day', -1)];
}

const unitOf = (word = '') => UNITS[word] ?? (word.toLowerCase() as Unit);

function calendarPeriod([, step = '', word]: RegExpExecArray, today: Date): Span {
  return periodAround(shift(today, unitOf(word), STEPS[step.toLowerCase()] ?? 0), unitOf(word));
}

function rollingPeriod([, ahead, alsoAhead, digits = '1', word]: RegExpExecArray, today: Date): Span | undefined {
  const count = COUNTS.get(digits.toLowerCase()) ?? Number(digits);
  if (!count) return undefined;
  return ahead || alsoAhead ? [today, shift(today, unitOf(word), count)] : [shift(today, unitOf(word), -count), today];
}

function chineseMonth([, step, year, month]: RegExpExecArray, today: Date, direction: Direction): Span {
  const ahead = Number(month) - 1 - today.getUTCMonth();
  const wrap = direction === 'past' ? -Number(ahead > 0) : Number(ahead < 0);
  const inYear = year ? Number(year) : today.getUTCFullYear() + (step ? (STEPS[step] ?? 0) : wrap);
  return periodAround(dayOf(inYear, Number(month) - 1, 1), 'month');
}

function spanOf(parts: ParsedComponents, today: Date, direction: Direction, text: string): Span {
  let day = dayOf(parts.get('year') as number, (parts.get('month') as number) - 1, parts.get('day') as number);
  const isWeekday = parts.isCertain('weekday') && !parts.isCertain('day');
  const spanAt = (date: Date): Span =>
    isWeekday || parts.isCertain('day') ? [date, date] : periodAround(date, 'month');
  if (parts.isCertain('year') || /last|this|next|[上这本下去今明]/i.test(text)) return spanAt(day);
  const [from, to] = spanAt(day);
  if (direction === 'past' && from > today) day = shift(day, isWeekday ? 'week' : 'year', -1);
  if (direction === 'future' && to < today) day = shift(day, isWeekday ? 'week' : 'year', 1);
  return spanAt(day);
}

/** `todayIso` is the customer's own day, so no time zone comes into the sums. */
export function findDates(text: string, todayIso: string, direction: Direction): Found[] {
  const today = new Date(todayIso);
  const found: Found[] = [];
  let isOpenEnded = false;
  function add(start: number, length: number, span: Span | undefined) {
    const end = start + length;
    if (!span || !isSensible(span) || found.some((other) => other.start < end && start < other.end)) return;
    const [before, after] = [text.slice(0, start), text.slice(end)];
    const runsOn = /\bsince $/i.test(before) || /^以来/.test(after);
    found.push({ value: { from: iso(span[0]), to: iso(runsOn ? today : span[1]) }, start, end });
    if (/\b(before|after|until|by) $/i.test(before) || /^[以之][前后]/.test(after)) isOpenEnded = true;
  }
  for (const [patterns, read] of [
    [CALENDAR_PERIODS, calendarPeriod],
    [ROLLING_PERIODS, rollingPeriod],
    [CHINESE_MONTHS, chineseMonth],
  ] as const) {
    for (const match of patterns.flatMap((pattern) => [...text.matchAll(pattern)])) {
      add(match.index, match[0].length, read(match, today, direction));
    }
  }
  // Without a zone chrono works in the machine's own, where this is noon of the customer's day.
  const noon = new Date(`${todayIso}T12:00`);
  // It would read "from 5 Jan" as from five o'clock.
  const read = text.replaceAll(/\bfrom(?= \d)/gi, '    ');
  for (const { index, text: words, start, end } of [chinese, english].flatMap((reader) => reader.parse(read, noon))) {
    const namesDay = (['day', 'weekday', 'month'] as const).some((part) => start.isCertain(part));
    if (!namesDay || AMBIGUOUS.test(words) || /^(right )?now$|^现在$/i.test(words)) continue;
    if (isEverydayWord(text, index, words)) continue;
    const first = spanOf(start, today, direction, words);
    add(index, words.length, [first[0], (end ? spanOf(end, today, direction, words) : first)[1]]);
  }
  // "Before Monday" is not Monday, and has no range.
  return isOpenEnded ? [] : found;
}

export const dayIn = (timeZone: string, epochMs: number): string =>
  new Date(epochMs).toLocaleDateString('sv', { timeZone });
