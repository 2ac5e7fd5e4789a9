// Word lists: those of the config, with what moderators have added and removed since.

import { hash } from 'node:crypto';
import type { Sql } from '../../../index.ts';
import { collection, defineActor, defineRoute, defineWrite, problem, type Route, Type } from '../../../index.ts';
import { type AuditRecord, audit, isBlank, tokenize } from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { followRules } from './followed.ts';
import { type ModerationSettings, wordListFields } from './settings.ts';
import { WORD_LISTS, type WordList, type WordLists, WordMatcher } from './word-matcher.ts';

const ONLY_KEY = 'all';
const MAX_WORDS_PER_CHANGE = 2000;

export interface WordChange {
  list: WordList;
  word: string;
  /** False takes a word out, even one that the config lists. */
  isListed: boolean;
}

const SomeWords = Type.Optional(Type.Object(wordListFields));
const Changes = Type.Object({ add: SomeWords, remove: SomeWords });

/** Spellings that match the same texts are one entry. Keys without the ~ were made under an earlier way of folding. */
const entryKey = (list: WordList, word: string) => `${list}/~${hash('sha1', tokenize(word).join(' '), 'base64url')}`;

export const wordLists = defineActor({
  name: 'word-lists',
  collections: { words: collection<WordChange>(), audit: collection<AuditRecord>() },
  messages: {
    change: {
      schema: Changes,
      handle(context, changes) {
        for (const way of ['remove', 'add'] as const) {
          for (const list of WORD_LISTS) {
            for (const word of changes[way]?.[list] ?? [])
              context.entries.words.set(entryKey(list, word), { list, word, isListed: way === 'add' });
          }
        }
        audit(context, { by: context.caller.id, action: 'words.change', details: changes });
      },
    },
  },
});

function merge(configured: ModerationSettings, changes: readonly WordChange[], tokensOf: typeof tokenize): WordLists {
  const fromConfig = WORD_LISTS.flatMap((list) =>
    (configured[list] ?? []).map((word) => ({ list, word, isListed: true })),
  );
  const meaningOf = ({ list, word }: WordChange) => `${list} ${tokensOf(word).join(' ')}`;
  const latest = [...new Map([...fromConfig, ...changes].map((one) => [meaningOf(one), one])).values()];
  const wordsOf = (name: WordList) =>
    latest.filter(({ list, word, isListed }) => isListed && list === name && !isBlank(word)).map(({ word }) => word);
  return { block: wordsOf('block'), review: wordsOf('review'), allow: wordsOf('allow') };
}

/** Where two entries now mean one word, the later in this order holds. */
export const loadWordChanges = (sql: Sql) =>
  sql.query<WordChange>(
    `select list, word, is_listed as "isListed" from moderation_words order by key like '%/~%', is_listed, key`,
  );

export interface PreparedWords {
  lists: WordLists;
  matcher: WordMatcher;
  tokens: Map<string, string[]>;
}

/** Splits only the words that are new, since HTTP waits meanwhile. */
export function prepareWords(
  configured: ModerationSettings,
  changes: readonly WordChange[],
  earlier?: PreparedWords,
): PreparedWords {
  const tokens = new Map<string, string[]>();
  function tokensOf(word: string): string[] {
    const found = earlier?.tokens.get(word) ?? tokens.get(word) ?? tokenize(word);
    tokens.set(word, found);
    return found;
  }
  const lists = merge(configured, changes, tokensOf);
  return { lists, matcher: new WordMatcher(lists, tokensOf), tokens };
}

export const followWords = (configured: ModerationSettings) =>
  followRules('words', loadWordChanges, (changes, earlier?: PreparedWords) =>
    prepareWords(configured, changes, earlier),
  );
export type FollowedWords = ReturnType<typeof followWords>;

export const wordRoutes = (words: FollowedWords): Route[] => [
  defineRoute({
    path: '/v1/moderation/words',
    summary: 'Get the word lists in force',
    allow: STAFF,
    response: Type.Object(wordListFields),
    handle: async ({ node }) => (await words.get(node)).lists,
  }),
  defineWrite({
    method: 'PATCH',
    path: '/v1/moderation/words',
    summary: 'Add words to the lists, or remove them',
    allow: STAFF,
    body: Changes,
    event({ body }) {
      if (Object.values(body).flatMap(Object.values).flat().length > MAX_WORDS_PER_CHANGE) {
        throw problem('invalid_request', `body must name at most ${MAX_WORDS_PER_CHANGE} words.`, { field: 'body' });
      }
      return wordLists.to(ONLY_KEY, 'change', body);
    },
  }),
];
