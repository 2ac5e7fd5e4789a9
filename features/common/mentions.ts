const MAX_MENTIONS = 10;
const MAX_USER_ID_BYTES = 256;

// Scripts that are written without spaces end a Latin id, and may stand right before the @.
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Thai}`;
const LETTER = String.raw`[\p{L}\p{M}\p{N}_]`;
const SPACED_LETTER = `(?:(?![${UNSPACED}])${LETTER})`;
const MENTION = new RegExp(
  String.raw`(?<!${SPACED_LETTER}|[@/])[@＠](?:\{([^{}\n]{1,256})\}|(${SPACED_LETTER}+(?:[.\-]${SPACED_LETTER}+)*|${LETTER}+))`,
  'gu',
);

/** The first ten user ids that a text names, as `@ann` or `@{any id}`. E-mail addresses and URL paths name nobody. */
export function findMentions(text: string): string[] {
  // matchAll copies the pattern, which is compiled again after every full garbage collection.
  if (!/[@＠]/.test(text)) return [];
  const ids = new Set<string>();
  for (const [, braced, plain] of text.matchAll(MENTION)) {
    const id = (braced ?? plain) as string;
    if (Buffer.byteLength(id) <= MAX_USER_ID_BYTES) ids.add(id);
    if (ids.size === MAX_MENTIONS) break;
  }
  return [...ids];
}
