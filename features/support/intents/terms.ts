// The terms by which a text is known: its words, their pieces, and pairs of words that stand near each other.

/** Scripts without spaces give one token for each character. */
const TOKEN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{Extended_Pictographic}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{M}\p{N}])+/gu;
const MAX_TOKENS = 200;
const MAX_WORD_LENGTH = 30;
const SHORTEST_PIECE = 2;
const LONGEST_PIECE = 5;
const PAIR_REACH = 5;
const STEM_LENGTH = 5;
const WEIGHTS = { word: 0.6, neighbours: 0.5, pair: 0.35, pieces: 0.8 };

function tokensOf(text: string): string[] {
  const plain = text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/['’]|\ufe0f/g, '');
  return plain.match(TOKEN) ?? [];
}

/** The same for phrases that the classifier cannot tell apart. */
export const normalise = (text: string): string => tokensOf(text).join(' ') || text.trim();

/** Each term with its weight. A term's first letter says its kind. */
export function termsOf(text: string): Map<string, number> {
  const terms = new Map<string, number>();
  const tokens = tokensOf(text).slice(0, MAX_TOKENS);
  for (const token of tokens) terms.set(`w${token.slice(0, MAX_WORD_LENGTH)}`, WEIGHTS.word);
  // That there is a number says more than its digits do.
  const words = tokens.map((token) => (/\d/.test(token) ? '#' : token.slice(0, MAX_WORD_LENGTH)));
  const stems = words.map((word) => word.slice(0, STEM_LENGTH));
  for (const [index, word] of words.entries()) {
    terms.set(`n${words[index - 1] ?? ''} ${word}`, WEIGHTS.neighbours);
    const stem = stems[index] as string;
    for (const other of stems.slice(Math.max(0, index - PAIR_REACH), index)) {
      terms.set(other < stem ? `p${other} ${stem}` : `p${stem} ${other}`, WEIGHTS.pair);
    }
    const padded = ` ${word} `;
    const weight = WEIGHTS.pieces / Math.sqrt(padded.length);
    for (let length = SHORTEST_PIECE; length <= LONGEST_PIECE; length++) {
      for (let at = 0; at + length <= padded.length; at++) terms.set(`c${padded.slice(at, at + length)}`, weight);
    }
  }
  return terms;
}

/** An unknown word is a better sign of a foreign subject than an unknown pair of words or a new number. */
export const isVocabulary = (term: string): boolean => /^[wc]\D*$/.test(term);
