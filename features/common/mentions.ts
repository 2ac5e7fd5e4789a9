import { keyProblem } from '../../index.ts';
import { findLinks } from './links.ts';

export const MAX_MENTIONS = 10;
const MAX_USER_ID_BYTES = 256;

const classOf = (scripts: string) => scripts.replaceAll(/(\w+) ?/g, String.raw`\p{sc=$1}`);
const JAPANESE = `${classOf('Han Hiragana Katakana')}ー`;
/** These may stand right before the @, where any other letter would make it an e-mail address. */
const UNSPACED = [JAPANESE, ...'Hangul Thai Lao Khmer Myanmar'.split(' ').map(classOf)];
const SPACED = 'Latin Cyrillic Greek Arabic Hebrew Devanagari'.split(' ').map(classOf);

/** An id is in one script, and ends where another begins. All that are not listed count as one. */
const letters = [
  ...[...SPACED, ...UNSPACED].map((script) => `(?=[${script}])`),
  `(?![${SPACED.join('')}${UNSPACED.join('')}])`,
];
const ids = letters.map((isOfScript) => {
  const letter = String.raw`${isOfScript}\p{L}`;
  const part = String.raw`(?:${letter}|[\p{M}\p{N}_])`;
  return String.raw`${letter}${part}*(?:[.\-]${part}+)*`;
});
const NUMBERED = String.raw`[\p{N}_]+(?:[.\-][\p{N}_]+)*(?:[.\-]?(?![${UNSPACED.join('')}])(?:${ids.join('|')}))?`;
const MENTION = new RegExp(
  String.raw`(?<!(?![${UNSPACED.join('')}])[\p{L}\p{M}\p{N}_@/])[@＠](?:\{([^{}\n]{1,256})\}|(${NUMBERED}|${ids.join('|')}))`,
  'gu',
);

/** The first ten user ids that a text names, as `@ann` or `@{any id}`. E-mail and web addresses name nobody. */
export function findMentions(text: string): string[] {
  // matchAll copies the pattern, which is compiled again after every full garbage collection.
  if (!/[@＠]/.test(text)) return [];
  const links = findLinks(text);
  const found = new Set<string>();
  for (const { 1: braced, 2: plain, index } of text.matchAll(MENTION)) {
    const id = (braced ?? plain) as string;
    if (!keyProblem(id, MAX_USER_ID_BYTES) && !links.some(({ start, end }) => start <= index && index < end))
      found.add(id);
    if (found.size === MAX_MENTIONS) break;
  }
  return [...found];
}
