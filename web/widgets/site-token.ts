// The token of whoever the site has signed in.
import { readClaims, type TokenSource } from '../client/index.ts';

const TIMEOUT_MS = 10_000;
/** After an answer that was of no use, the site is left alone for this long. */
const ASK_AGAIN_MS = 5000;

export const tokenFrom = (url: string) => async (): Promise<string | undefined> => {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { credentials: 'include', cache: 'no-store', signal });
  if ([204, 401, 403].includes(response.status)) return undefined;
  if (!response.ok) throw new Error(`The token-url ${url} answered ${response.status}.`);
  const text = (await response.text()).trim();
  return text.startsWith('{') ? JSON.parse(text).token : text;
};

export class SiteToken {
  /** The site could not say who is signed in, and had not last said that nobody is. */
  hasFailed = false;
  readonly #source: TokenSource;
  #token: string | undefined;
  #isNobody = false;
  #refused: string | undefined;
  #askedAt = Number.NEGATIVE_INFINITY;

  constructor(source: TokenSource) {
    this.#source = source;
  }

  /** What it last gave, unless the server has refused that. */
  get usable(): string | undefined {
    return this.#token === this.#refused ? undefined : this.#token;
  }

  /** Whom the site last named, even if their token is refused. */
  get userId(): string | undefined {
    return readClaims(this.#token)?.sub;
  }

  get isDue(): boolean {
    return this.usable !== undefined || performance.now() - this.#askedAt > ASK_AGAIN_MS;
  }

  refuse(token: string): void {
    if (token === this.#token) this.#refused = token;
  }

  /** If that fails, the last token serves for as long as the server takes it. */
  async ask(): Promise<void> {
    try {
      const given = (typeof this.#source === 'function' ? await this.#source() : this.#source) || undefined;
      // Such as the sign-in page that the request was redirected to.
      const isToken = typeof readClaims(given)?.sub === 'string';
      if (given && !isToken) console.error('Hubbub: the token that the site gave is not a JWT with a sub.');
      this.#token = isToken ? given : undefined;
      this.#isNobody = !isToken;
      this.hasFailed = false;
    } catch (error) {
      console.error('Hubbub: the site gave no token.', error);
      this.hasFailed = !this.#isNobody;
    }
    this.#askedAt = performance.now();
  }
}
