// Users' text: counting it, and splitting it at its links.
import { findLinks } from '../../features/common/links.ts';

export { safeUrl } from '../../features/common/links.ts';

/** As the server counts: code points, with CRLF as one. */
export const countCharacters = (text: string): number => [...text.replaceAll('\r\n', '\n')].length;

/** The pieces' texts add up to the text. */
export function splitLinks(text: string): { text: string; href?: string }[] {
  const pieces = [];
  let done = 0;
  for (const { start, end, href } of findLinks(text)) {
    if (!href) continue;
    pieces.push({ text: text.slice(done, start) }, { text: text.slice(start, end), href });
    done = end;
  }
  return [...pieces, { text: text.slice(done) }];
}
