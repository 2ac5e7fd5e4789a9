// Users' text: counting it, and finding the links in it.

/** As the server counts: code points, with CRLF as one. */
export const countCharacters = (text: string): number => [...text.replaceAll('\r\n', '\n')].length;

// The host is ASCII, so that no look-alike letters hide in it, and Chinese text may follow without a space.
const ADDRESS = /\bhttps?:\/\/[\w.:@-]+(?:[/?#][\p{L}\p{N}\p{M}\w\-.~:/?#@!$&'()*+,;=%]*)?/giu;

/** The address, if a link to it is safe: http or https, and no user name that could pass for the host. */
export function safeUrl(address: string | null | undefined): string | undefined {
  if (!address || !URL.canParse(address)) return undefined;
  const { protocol, username, password, href } = new URL(address);
  return /^https?:$/.test(protocol) && !username && !password ? href : undefined;
}

/** Leaves the sentence its punctuation, and any bracket that the address did not open. */
function trimAddress(address: string): string {
  let unopened = address.split(')').length - address.split('(').length;
  let end = address.length;
  while (".,:;!?'*".includes(address.charAt(end - 1)) || (address[end - 1] === ')' && unopened-- > 0)) end--;
  return address.slice(0, end);
}

/** The pieces' texts add up to the text. */
export function splitLinks(text: string): { text: string; href?: string }[] {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(ADDRESS)) {
    const address = trimAddress(match[0]);
    const href = safeUrl(address);
    if (!href) continue;
    pieces.push({ text: text.slice(done, match.index) }, { text: address, href });
    done = match.index + address.length;
  }
  return [...pieces, { text: text.slice(done) }];
}
