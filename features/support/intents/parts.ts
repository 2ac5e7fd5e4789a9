// A message may ask several things, and refuse others. Its parts are classified as well as the whole.
import type { Guess } from '../bot/definition.ts';
import { hasWords } from '../wording/answers.ts';
import { type Refusal, refusalIn } from '../wording/negation.ts';

const MAX_PARTS = 8;
/** A part is short and lacks its context, so it takes a better guess than the whole does. */
const SURE_OF_PART = 0.4;
const BREAK = /[?!;\n？！；。，]|[.,](?!\d)(?=\s)|\b(?:and|also|plus)\b|还有|另外|以及|顺便|并且/i;
/** A refusal ends where a wish begins, with or without a comma. */
const BREAK_AFTER_REFUSAL = new RegExp(
  `${BREAK.source}|,(?!\\d)| [-–—] |\\b(?:but|because)\\b|(?<!\\b(?:i|please)) (?=just |i (?:just |only )?(?:want|need) )|但是|(?=我?只[想是要])|(?<=.)(?=我要)`,
  'i',
);

export interface Ask {
  intent: string;
  confidence: number;
  /** The words that asked for it. */
  text: string;
}

const split = (text: string, at: RegExp) =>
  text
    .split(at)
    .map((part) => part.trim())
    .filter(hasWords);

/** The whole text, then its parts if it has several. */
export function wholeAndParts(text: string): string[] {
  const parts = split(text, BREAK);
  return parts.length > 1 ? [text, ...parts.slice(0, MAX_PARTS)] : [text];
}

/** Each clause with what it seems to refuse, or none if no clause seems to refuse anything. */
export function clausesAroundRefusals(text: string): { text: string; refusal: Refusal | undefined }[] {
  const clauses = split(text, BREAK_AFTER_REFUSAL).map((clause) => ({ text: clause, refusal: refusalIn(clause) }));
  const refusing = clauses.filter(({ refusal }) => refusal).slice(0, MAX_PARTS);
  return refusing.length > 0 ? [...refusing, ...clauses.filter(({ refusal }) => !refusal).slice(0, MAX_PARTS)] : [];
}

export const toAsk = (text: string, { intent, confidence = 1 }: Guess): Ask | undefined =>
  intent === null ? undefined : { intent, confidence, text };

export const isSure = (ask: Ask | undefined): ask is Ask => ask !== undefined && ask.confidence >= SURE_OF_PART;

/** Takes the texts of `wholeAndParts` and a guess for each. */
export function asksOf(texts: readonly string[], guesses: readonly Guess[]): Ask[] {
  const [whole, ...parts] = guesses.map((guess, index) => toAsk(texts[index] as string, guess));
  const sure = parts.filter(isSure);
  if (sure.length > 1) {
    // What the whole is about must not be lost to two lesser parts.
    const isCovered = !whole || sure.some(({ intent }) => intent === whole.intent);
    return isCovered ? sure : [whole];
  }
  const [only] = sure;
  if (!only || !whole) return [whole ?? only ?? []].flat();
  if (only.intent === whole.intent) {
    return [{ ...whole, confidence: Math.max(whole.confidence, only.confidence) }];
  }
  const main = parts.find((part) => part?.intent === whole.intent);
  return main ? parts.filter((part): part is Ask => part === main || part === only) : [whole];
}
