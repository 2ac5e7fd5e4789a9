// Finds slots' values in what a customer wrote.
import { isRuledOut } from '../wording/negation.ts';
import { findDates } from './dates.ts';
import type { Slot, SlotValue, Text } from './definition.ts';
import { inEveryLanguage } from './language.ts';

export interface Found {
  value: SlotValue;
  start: number;
  end: number;
  /** As in "not red". */
  isRuledOut?: boolean;
}

/** Today as YYYY-MM-DD. A function, as only date slots need it. */
export type Today = () => string;
type ChoiceSlot = Extract<Slot, { choices: unknown }>;

export function patternOf(pattern: RegExp | string): RegExp {
  return new RegExp(pattern, typeof pattern === 'string' ? 'gi' : `${pattern.flags.replace(/[gy]/g, '')}g`);
}

function optionsOf({ choices }: ChoiceSlot): [value: string, words: readonly Text[]][] {
  return Array.isArray(choices) ? choices.map((value) => [value, [value]]) : Object.entries(choices as object);
}

export const labelsOf = (slot: Slot): Text[] | undefined =>
  'choices' in slot ? optionsOf(slot).map(([, [label]]) => label as Text) : undefined;

export const labelOf = (slot: Slot, value: string): Text | undefined =>
  'choices' in slot ? optionsOf(slot).find(([option]) => option === value)?.[1][0] : undefined;

function matches(text: string, pattern: RegExp, value?: string): Found[] {
  return [...text.matchAll(pattern)]
    .filter(([whole]) => whole !== '')
    .map(({ 0: whole, 1: group, index }) => ({
      value: value ?? group ?? whole,
      start: index,
      end: index + whole.length,
    }));
}

/** "red" is not in "ordered", but Chinese has no spaces to wait for. */
function wordPattern(word: string): RegExp {
  const letter = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]';
  const plain = word.normalize('NFKC').trim();
  const edge = (at: string, guard: string) => (new RegExp(at, 'u').test(plain) ? guard : '');
  const escaped = plain.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(edge(`^${letter}`, `(?<!${letter})`) + escaped + edge(`${letter}$`, `(?!${letter})`), 'giu');
}

const choicePatterns = new WeakMap<ChoiceSlot, (readonly [value: string, pattern: RegExp])[]>();

function findChoices(slot: ChoiceSlot, text: string): Found[] {
  const patterns =
    choicePatterns.get(slot) ??
    optionsOf(slot).flatMap(([value, words]) =>
      words.flatMap(inEveryLanguage).map((word) => [value, wordPattern(word)] as const),
    );
  choicePatterns.set(slot, patterns);
  const all = patterns.flatMap(([value, pattern]) => matches(text, pattern, value));
  // "extra large" is not also "large".
  const covers = (outer: Found, inner: Found) =>
    outer.start <= inner.start && outer.end >= inner.end && outer.end - outer.start > inner.end - inner.start;
  return all.filter((found) => !all.some((other) => covers(other, found)));
}

function extract(slot: Slot, text: string, today: Today): Found[] {
  if ('pattern' in slot) return matches(text, patternOf(slot.pattern));
  if ('choices' in slot) return findChoices(slot, text);
  return slot.date ? findDates(text, today(), slot.date) : [];
}

/** `text` is in NFKC, so full-width digits match. A free text is never found, only asked for. */
export function findValues(slot: Slot, text: string, today: Today): Found[] {
  const isPreference = 'choices' in slot || slot.date === 'future';
  return extract(slot, text, today).map((found) => ({ ...found, isRuledOut: isRuledOut(text, found, isPreference) }));
}

export const isSameValue = (one: SlotValue, other: SlotValue | undefined): boolean =>
  JSON.stringify(one) === JSON.stringify(other);

/** Among different values the bot asks instead of picking one. */
export function onlyValue(found: readonly Found[]): SlotValue | undefined {
  return new Set(found.map(({ value }) => JSON.stringify(value))).size === 1 ? found[0]?.value : undefined;
}

/** Blanks out what was found, so that the same words fill no other slot. */
export const without = (text: string, found: readonly Found[]): string =>
  found.reduce((rest, { start, end }) => rest.slice(0, start) + ' '.repeat(end - start) + rest.slice(end), text);
