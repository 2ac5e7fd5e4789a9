// What the bot calls a request when it speaks of it.
import type { Intent, Slot, SlotValue, Text } from './definition.ts';
import { inLanguage } from './language.ts';
import { labelOf } from './slots.ts';

const isChinese = (text: string) => /\p{sc=Han}/u.test(text);

/** `order status` of `orderStatus`. */
export const inWords = (name: string): string =>
  name
    .replaceAll(/(?<=\p{Ll})(?=\p{Lu})|[_-]+/gu, ' ')
    .toLowerCase()
    .trim();

/** An intent's name is rarely Chinese, so one of its phrases stands in for it. */
export function defaultTitle(name: string, phrases: readonly string[]): Text {
  const chinese = phrases.filter((phrase) => isChinese(phrase) && !/\d/.test(phrase));
  const zh = chinese.find((phrase) => !/[吗呢?？]|怎么|不/.test(phrase)) ?? chinese[0];
  const en = inWords(name).replace(/^./, (first) => first.toUpperCase());
  return zh && !isChinese(name) ? { en, zh } : en;
}

export function titleOfQuestions(questions: readonly string[]): Text {
  const [first = ''] = questions;
  return { en: questions.find((one) => !isChinese(one)) ?? first, zh: questions.find(isChinese) ?? first };
}

export function showValue(slot: Slot | undefined, value: SlotValue, languages: readonly string[]): string {
  if (typeof value === 'string') return inLanguage((slot && labelOf(slot, value)) ?? value, languages);
  return value.from === value.to ? value.from : `${value.from} – ${value.to}`;
}

/** Such as "Cancel order (order number: 1002, reason: Too slow)". */
export function describeAct(
  title: string,
  { slots = {} }: Intent,
  values: Record<string, SlotValue>,
  languages: readonly string[],
): string {
  const names = Object.keys(slots).filter((name) => values[name] !== undefined);
  if (names.length === 0) return title;
  // Slots' names are English, so a Chinese reader gets them only where two values could be mixed up.
  const areNamed = !isChinese(title) || names.filter((name) => !('choices' in (slots[name] as Slot))).length > 1;
  const shown = names.map(
    (name) => (areNamed ? `${inWords(name)}: ` : '') + showValue(slots[name], values[name] as SlotValue, languages),
  );
  return isChinese(title) ? `${title}（${shown.join('，')}）` : `${title} (${shown.join(', ')})`;
}
