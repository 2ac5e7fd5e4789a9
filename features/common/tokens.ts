// How word lists, search and the flooding check all read a text.

// Where words are not set apart by spaces, each character is a token, and a word is a run of tokens.
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('');
const TOKEN = new RegExp(String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}]){1,100}|\S`, 'gu');
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/** Words, numbers and single signs, whatever their letter case, width or invisible characters. */
export const tokenize = (text: string): string[] =>
  text.replaceAll(INVISIBLE, '').normalize('NFKC').toLowerCase().match(TOKEN) ?? [];
