// The one finder of web addresses in users' text. Browsers load it too, so it imports nothing else of the server's.
import { REBuilder } from 'linkify-it';

/** Chinese, Japanese and Korean. */
const EAST_ASIAN = '[\\u2e80-\\ud7af]';

/** The library's rules, for text that may have no spaces around an address. */
class Rules extends REBuilder {
  /** Also the unseen characters that could make an address read as another. */
  override get_text_separators() {
    return /[<>\uff5c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/;
  }

  /** Also a host with an underscore, and `example.org很好`, where the sentence goes on after the host. */
  override get_url_host_port() {
    const asciiHost = `(?:[\\w-]{1,63}\\.){1,10}[a-z\\d]{1,63}${this.get_port().source}`;
    const sentenceGoesOn = `(?=${EAST_ASIAN})(?!${EAST_ASIAN}{1,63}\\.[a-z])`;
    const end = `(?:${sentenceGoesOn}|${this.get_host_terminator().source})`;
    return new RegExp(`(?:${asciiHost}${end}|${super.get_url_host_port().source})`);
  }

  /** Punctuation that joins the parts of a name, as in an encyclopedia's titles. */
  override get_path_extra() {
    return new RegExp(`[·・–’](?=${this.get_pseudo_letter().source})|`);
  }
}

// Only its pattern for web addresses. Its finder also guesses at bare hosts and mail addresses, and would weigh on the widgets.
const ADDRESS = new RegExp(`\\bhttps?:${new Rules({ urlAuth: true }).get_http_validator().source}`, 'gi');

/** The address, if a link to it is safe: http or https, and no user name that could pass for the host. */
export function safeUrl(address: string | null | undefined): string | undefined {
  // Not URL.canParse, which on Node starts to refuse hosts such as münchen.de once it has been optimised.
  try {
    const { protocol, username, password, href } = new URL(address ?? '');
    return /^https?:$/.test(protocol) && !username && !password ? href : undefined;
  } catch {
    return undefined;
  }
}

export interface FoundLink {
  start: number;
  end: number;
  /** Undefined if it is an address, but not one to link to. */
  href: string | undefined;
}

export const findLinks = (text: string): FoundLink[] =>
  Array.from(text.matchAll(ADDRESS), ({ index, 0: found }) => ({
    start: index,
    end: index + found.length,
    href: safeUrl(found),
  }));
