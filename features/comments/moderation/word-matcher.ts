import { tokenize } from '../../common/index.ts';

export const WORD_LISTS = ['block', 'review', 'allow'] as const;
export type WordList = (typeof WORD_LISTS)[number];
export type WordLists = Record<WordList, string[]>;

interface Branch {
  next?: Map<string, Branch>;
  lists?: WordList[];
}

/** A trie of tokens: the cost of a match depends on the text and the longest entry, never on the number of entries. */
export class WordMatcher {
  readonly #root: Branch = {};

  constructor(lists: WordLists) {
    for (const list of WORD_LISTS) for (const word of lists[list]) this.#add(list, word);
  }

  /** The stricter list with a word in the text that no allowed phrase covers. */
  judge(text: string): 'block' | 'review' | undefined {
    if (!this.#root.next) return undefined;
    const tokens = tokenize(text);
    let verdict: 'review' | undefined;
    let allowedUpTo = 0;
    for (let start = 0; start < tokens.length; start++) {
      const ends = this.#longestFrom(tokens, start);
      allowedUpTo = Math.max(allowedUpTo, ends.allow);
      if (ends.block > allowedUpTo) return 'block';
      if (ends.review > allowedUpTo) verdict = 'review';
    }
    return verdict;
  }

  #longestFrom(tokens: string[], start: number): Record<WordList, number> {
    const ends = { block: 0, review: 0, allow: 0 };
    let branch: Branch | undefined = this.#root;
    for (let at = start; branch && at < tokens.length; at++) {
      branch = branch.next?.get(tokens[at] as string);
      for (const list of branch?.lists ?? []) ends[list] = at + 1;
    }
    return ends;
  }

  #add(list: WordList, word: string): void {
    let branch = this.#root;
    for (const token of tokenize(word)) {
      branch.next ??= new Map();
      const next = branch.next.get(token) ?? {};
      branch.next.set(token, next);
      branch = next;
    }
    branch.lists = [...(branch.lists ?? []), list];
  }
}
