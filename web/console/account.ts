// Who is signed in. The token lasts as long as the tab, and a new tab gets it from an open one.

import { createClient, hasCode, type ResponseOf, readClaims } from '../client/index.ts';
import { randomKey } from '../client/waiting.ts';
import { Store } from '../shared/store.ts';
import { SERVER } from './place.ts';

const TOKEN_KEY = 'hubbub console';
/**
 * Names the latest sign-out: in local storage the browser's, and in session storage the one that the tab's token came
 * after. A tab that was on another page hears of no sign-out, but finds that the two differ.
 */
const SIGN_OUT_KEY = 'hubbub console sign-out';
const RETRY_FOR_MS = 3000;
const CHECK_EXPIRY_EVERY_MS = 1000;

type Note = { type: 'ask' } | { type: 'offer'; token: string };
export type About = ResponseOf<'GET /v1/console'>;

const lastSignOut = (storage: Storage) => storage.getItem(SIGN_OUT_KEY) ?? '';
const expired = () => new Error('Your sign-in has expired.');

class Account extends Store {
  about: About | undefined;
  error: unknown;
  isChecking = false;
  client = createClient({ url: SERVER });
  #token: string | undefined;
  readonly #tabs = new BroadcastChannel(TOKEN_KEY);

  start(): void {
    this.#tabs.onmessage = ({ data }: MessageEvent<Note>) => {
      this.#followSignOut();
      if (data.type === 'ask' && this.#token) this.#tell({ type: 'offer', token: this.#token });
      if (data.type === 'offer' && !this.#token && !this.isChecking) void this.signIn(data.token);
    };
    for (const type of ['storage', 'pageshow']) addEventListener(type, () => this.#followSignOut());
    addEventListener('hashchange', () => {
      const token = takeLinkedToken();
      if (token) void this.signIn(token);
    });
    setInterval(() => this.#checkExpiry(), CHECK_EXPIRY_EVERY_MS);
    this.#followSignOut();
    const token = takeLinkedToken() ?? sessionStorage.getItem(TOKEN_KEY);
    if (token) void this.signIn(token);
    else this.#tell({ type: 'ask' });
  }

  /** The server says what the token is good for, since it may map an identity provider's roles. */
  async signIn(token: string): Promise<void> {
    this.isChecking = true;
    this.changed();
    const signOut = lastSignOut(localStorage);
    const client = createClient({
      url: SERVER,
      token,
      retryForMs: RETRY_FOR_MS,
      fetch: async (url, request) => {
        const response = await fetch(url, request);
        if (response.status === 401 && this.#token === token) this.#forget(expired());
        return response;
      },
    });
    try {
      if (!/^[\w-]+\.[\w-]+\.[\w-]+$/.test(token))
        throw new Error('That is not a token. It has three parts, with dots between them.');
      const about = await client.call('GET /v1/console');
      this.client.close();
      Object.assign(this, { about, client, error: undefined });
      this.#token = token;
      sessionStorage.setItem(TOKEN_KEY, token);
      sessionStorage.setItem(SIGN_OUT_KEY, signOut);
      this.#followSignOut();
    } catch (error) {
      // An outage says nothing about the token, so a reload may try it again.
      if (hasCode(error, 'invalid_token')) this.#forget();
      this.error = error;
    }
    this.isChecking = false;
    this.changed();
  }

  /** For answers that are not JSON. */
  fetch(path: string): Promise<Response> {
    return fetch(SERVER + path, { headers: { authorization: `Bearer ${this.#token}` } });
  }

  signOut(): void {
    localStorage.setItem(SIGN_OUT_KEY, randomKey());
    this.#forget();
  }

  #tell(note: Note): void {
    this.#tabs.postMessage(note);
  }

  #followSignOut(): void {
    if (sessionStorage.getItem(TOKEN_KEY) && lastSignOut(sessionStorage) !== lastSignOut(localStorage)) this.#forget();
  }

  /** A screen that loads nothing would never find out. This clock may be wrong, so the server can overrule it. */
  #checkExpiry(): void {
    const token = this.#token;
    if (!token || Date.now() < (readClaims(token)?.exp ?? 0) * 1000) return;
    this.client.call('GET /v1/console').catch(() => this.#token === token && this.#forget(expired()));
  }

  #forget(error?: unknown): void {
    // The address says what the last user searched for, or had open.
    if (sessionStorage.getItem(TOKEN_KEY)) history.replaceState(null, '', location.pathname + location.hash);
    sessionStorage.removeItem(TOKEN_KEY);
    this.#token = undefined;
    this.client.close();
    Object.assign(this, { about: undefined, client: createClient({ url: SERVER }), error });
    this.changed();
  }
}

/** A fragment reaches no server, and this keeps it out of the address bar and the Back button. */
function takeLinkedToken(): string | undefined {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (token) history.replaceState(null, '', location.pathname + location.search);
  return token;
}

export const account = new Account();
export const hasRole = (...roles: string[]): boolean => roles.some((role) => account.about?.user.roles.includes(role));
export const hasFeature = (name: string): boolean => account.about?.features.includes(name) === true;
export const isAgent = (): boolean => hasFeature('support') && hasRole('agent');
export const mayPlay = (): boolean =>
  hasRole('admin', 'moderator', 'agent') && ['comments', 'support'].some(hasFeature);
