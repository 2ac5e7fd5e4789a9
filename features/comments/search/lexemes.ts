// Text as the search index has it. It is cut here and not by Postgres, whose parser cannot split Chinese.
import { isUnspaced, tokenize } from '../../common/index.ts';

const quote = (lexeme: string) => `'${lexeme.replaceAll(/['\\]/g, '$&$&')}'`;

/** Without spaces, each letter is joined to the next. A rare word of common letters is then rare in the index too. */
const lexemesOf = (tokens: string[]): string[] =>
  tokens
    .map((token, at) => (isUnspaced(token) && isUnspaced(tokens[at + 1]) ? token + tokens[at + 1] : token))
    .filter((lexeme) => lexeme !== ' ');

export const toSearchVector = (text: string): string =>
  lexemesOf(tokenize(text))
    .map((lexeme, index) => `${quote(lexeme)}:${index + 1}`)
    .join(' ');

/** Every term must be there, each with its tokens side by side, or with the operator `&` anywhere. */
export function toSearchQuery(terms: string, operator: '<->' | '&' = '<->'): string {
  const phrases = terms.split(/\s+/).map((term) => {
    const tokens = tokenize(term);
    const lexemes = lexemesOf(tokens).map(quote);
    // The text may go on after the term's last letter, which is then joined to whatever follows.
    if (isUnspaced(tokens.at(-1))) {
      const last = lexemes.pop();
      if (!isUnspaced(tokens.at(-2))) lexemes.push(`${last}:*`);
    }
    return lexemes.join(` ${operator} `);
  });
  return phrases.filter(Boolean).join(' & ');
}
