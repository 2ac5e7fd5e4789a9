const RENEW_EARLY_MS = 60_000;
/** So that a wrong clock, or a source that has nothing fresher, causes no storm of requests. */
const SHORTEST_USE_MS = 1000;
const LOOKS_EXPIRED_USE_MS = 60_000;
const LONGEST_USE_MS = 86_400_000;

type Token = string | null | undefined;

/** A token, or a function that fetches a fresh one. Nothing means signed out. */
export type TokenSource = Token | (() => Token | Promise<Token>);

export interface Claims {
  sub: string;
  exp: number;
  name?: string;
  picture?: string;
  roles?: string[];
  [claim: string]: unknown;
}

/** For display only: the signature is not checked. Undefined if it is no JWT. */
export function readClaims(token: Token): Claims | undefined {
  try {
    const bytes = atob((token?.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/'));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)))) ?? undefined;
  } catch {
    return undefined;
  }
}

function usableForMs(token: Token): number {
  const leftMs = (readClaims(token)?.exp ?? 0) * 1000 - Date.now();
  if (!(leftMs > 0)) return LOOKS_EXPIRED_USE_MS;
  return Math.min(Math.max(leftMs - RENEW_EARLY_MS, leftMs / 2, SHORTEST_USE_MS), LONGEST_USE_MS);
}

/** Keeps a token until shortly before it expires. Callers that come together share one fetch. */
export class Credentials {
  readonly #source: TokenSource;
  readonly #onRefused: ((token: string) => void) | undefined;
  #token: Token;
  #fetching: Promise<Token> | undefined;
  renewAt = 0;

  constructor(source: TokenSource, onRefused?: (token: string) => void) {
    this.#source = source;
    this.#onRefused = onRefused;
  }

  get canRenew(): boolean {
    return typeof this.#source === 'function';
  }

  async token(): Promise<Token> {
    const source = this.#source;
    if (typeof source !== 'function') return source;
    if (this.#token && Date.now() < this.renewAt) return this.#token;
    this.#fetching ??= this.#fetch(source).finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  /** The server refused this token. */
  discard(token: Token): void {
    if (token === this.#token) this.#token = undefined;
    if (token) this.#onRefused?.(token);
  }

  async #fetch(source: () => Token | Promise<Token>): Promise<Token> {
    this.#token = await source();
    this.renewAt = Date.now() + usableForMs(this.#token);
    return this.#token;
  }
}
