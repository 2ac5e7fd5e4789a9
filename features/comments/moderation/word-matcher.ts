import { isSign, isUnspaced, tokenize } from '../../common/index.ts';

export const WORD_LISTS = ['block', 'review', 'allow'] as const;
export type WordList = (typeof WORD_LISTS)[number];
export type WordLists = Record<WordList, string[]>;

interface Branch {
  next?: Map<string, Branch>;
  lists?: WordList[];
}

const words = new Intl.Segmenter('zh', { granularity: 'word' });
const CLAUSE_END = /[，。！？；：、]/;

/** Puts a word where a clause ends. A mark with only lone letters beside it ends none: it splits a word to hide it. */
function withClausesApart(text: string): string {
  const segments = Array.from(words.segment(text), ({ segment }) => segment);
  const isLongWord = (at: number) => /\p{L}{2}/u.test(segments[at] ?? '');
  const endsClause = (segment: string, at: number) =>
    CLAUSE_END.test(segment) && (isLongWord(at - 1) || isLongWord(at + 1));
  return segments.map((segment, at) => (endsClause(segment, at) ? `${segment} end ` : segment)).join('');
}

/** A trie of tokens: the cost of a match depends on the text and the longest entry, never on the number of entries. */
export class WordMatcher {
  readonly #root: Branch = {};

  constructor(lists: WordLists, tokensOf = tokenize) {
    for (const list of WORD_LISTS) for (const word of lists[list]) this.#add(list, tokensOf(word));
  }

  /** The stricter list with a word in the text that no allowed phrase covers. */
  judge(text: string): 'block' | 'review' | undefined {
    if (!this.#root.next) return undefined;
    const verdict = this.#judge(tokenize(text), true);
    if (!verdict || verdict === this.#judge(tokenize(text), false)) return verdict;
    // It was found only by looking past signs, and the letters on either side may belong to different clauses.
    return this.#judge(tokenize(withClausesApart(text)), true) ?? this.#judge(tokenize(text), false);
  }

  #judge(tokens: string[], looksPastSigns: boolean): 'block' | 'review' | undefined {
    let verdict: 'review' | undefined;
    let allowedUpTo = 0;
    for (let start = 0; start < tokens.length; start++) {
      const ends = this.#longestFrom(tokens, start, looksPastSigns);
      allowedUpTo = Math.max(allowedUpTo, ends.allow);
      if (ends.block > allowedUpTo) return 'block';
      if (ends.review > allowedUpTo) verdict = 'review';
    }
    return verdict;
  }

  #longestFrom(tokens: string[], start: number, looksPastSigns: boolean): Record<WordList, number> {
    const ends = { block: 0, review: 0, allow: 0 };
    let branch: Branch | undefined = this.#root;
    for (let at = start; branch && at < tokens.length; at++) {
      if (looksPastSigns && at > start && isUnspaced(tokens[at - 1]) && !branch.next?.has(tokens[at] as string)) {
        while (isSign(tokens[at])) at++;
        if (!isUnspaced(tokens[at])) break;
      }
      branch = branch.next?.get(tokens[at] as string);
      for (const list of branch?.lists ?? []) ends[list] = at + 1;
    }
    return ends;
  }

  #add(list: WordList, tokens: string[]): void {
    let branch = this.#root;
    for (const token of tokens) {
      branch.next ??= new Map();
      const next = branch.next.get(token) ?? {};
      branch.next.set(token, next);
      branch = next;
    }
    branch.lists = [...(branch.lists ?? []), list];
  }
}
