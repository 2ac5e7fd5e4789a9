// A message may ask several things. Its parts are classified as well as the whole.
import type { Guess } from '../bot/definition.ts';

const MAX_PARTS = 8;
/** A part is short and lacks its context, so it takes a better guess than the whole does. */
const SURE_OF_PART = 0.4;
const BREAK = /[?!;\n？！；。，]|[.,](?!\d)(?=\s)|\b(?:and|also|plus)\b|还有|另外|以及|顺便|并且/i;

export interface Ask {
  intent: string;
  confidence: number;
  /** The words that asked for it. */
  text: string;
}

/** The whole text, then its parts if it has several. */
export function wholeAndParts(text: string): string[] {
  const parts = text
    .split(BREAK)
    .map((part) => part.trim())
    .filter((part) => /[\p{L}\p{N}]/u.test(part));
  return parts.length > 1 ? [text, ...parts.slice(0, MAX_PARTS)] : [text];
}

/** Takes the texts of `wholeAndParts` and a guess for each. */
export function asksOf(texts: readonly string[], guesses: readonly Guess[]): Ask[] {
  const [whole, ...parts] = guesses.map(({ intent, confidence = 1 }, index) =>
    intent === null ? undefined : { intent, confidence, text: texts[index] as string },
  );
  const sure = parts.filter((part): part is Ask => part !== undefined && part.confidence >= SURE_OF_PART);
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
