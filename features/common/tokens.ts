// How word lists, search and the flooding check all read a text.

/** Here a word may start at any letter: the first seven have no spaces, and Korean joins endings to its words. */
const UNSPACED = `${['Han', 'Hiragana', 'Katakana', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Hangul'].map((script) => `\\p{sc=${script}}`).join('')}ー`;
const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])`;
// As in Unicode's word rules, an apostrophe between letters is part of the word. Those rules allow for French elision,
// and a possessive is set apart too, so that "l'idiot" and "idiot's" both have the word. Intl.Segmenter would also
// join words at a full stop or an underscore, where a listed word could hide.
const WORD = `(?:[ld]|qu)'(?=${LETTER})|${LETTER}{1,100}(?:'(?!s(?!${LETTER}))${LETTER}{1,100}){0,3}`;
const TOKEN = new RegExp(String.raw`${WORD}|\S|\s(?=\p{sc=Hangul})`, 'gu');
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/** Unicode's case folding, from the engine's own tables. It also evens out width and apostrophes. */
export function fold(text: string): string {
  if (/^[ -~\n]*$/.test(text)) return text.toLowerCase();
  return text
    .replace(INVISIBLE, '')
    .replace(/\s/g, ' ')
    .replace(/[’‘ʼ´]/g, "'")
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Changes_When_Casefolded}/gu, (letter) => letter.toUpperCase().toLowerCase())
    .replaceAll('i\u0307', 'i');
}

/** Words, numbers and single signs, folded. A space before a Korean word is a token too. */
export const tokenize = (text: string): string[] => fold(text).trim().match(TOKEN) ?? [];

export const isUnspaced = (token = ''): boolean => token > '\u0dff' && IS_UNSPACED.test(token);
export const isSign = (token = ''): boolean => /^[^\p{L}\p{N} ]/u.test(token) && !isUnspaced(token);

/** Whether a reader would see nothing. The last is the blank of Braille. */
export const isBlank = (text: string): boolean => !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]/u.test(text);
