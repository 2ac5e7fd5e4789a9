// Who is signed in. The token lasts as long as the tab, and a new tab gets it from an open one.
import { createClient, HubbubError, type ResponseOf } from '../client/index.ts';
import { Store } from '../shared/store.ts';

const STORAGE_KEY = 'hubbub console';
const RETRY_FOR_MS = 3000;

type Note = { type: 'ask' | 'signOut' } | { type: 'offer'; token: string };
export type About = ResponseOf<'GET /v1/console'>;

class Account extends Store {
  about: About | undefined;
  error: unknown;
  isChecking = false;
  client = createClient({ url: location.origin });
  #token: string | undefined;
  readonly #tabs = new BroadcastChannel(STORAGE_KEY);

  start(): void {
    this.#tabs.onmessage = ({ data }: MessageEvent<Note>) => {
      if (data.type === 'ask' && this.#token) this.#tell({ type: 'offer', token: this.#token });
      if (data.type === 'offer' && !this.#token && !this.isChecking) void this.signIn(data.token);
      if (data.type === 'signOut') this.#forget();
    };
    addEventListener('hashchange', () => {
      const token = takeLinkedToken();
      if (token) void this.signIn(token);
    });
    const token = takeLinkedToken() ?? sessionStorage.getItem(STORAGE_KEY);
    if (token) void this.signIn(token);
    else this.#tell({ type: 'ask' });
  }

  /** The server says what the token is good for, since it may map an identity provider's roles. */
  async signIn(token: string): Promise<void> {
    this.isChecking = true;
    this.changed();
    const client = createClient({
      url: location.origin,
      token,
      retryForMs: RETRY_FOR_MS,
      fetch: async (url, request) => {
        const response = await fetch(url, request);
        if (response.status === 401 && this.#token === token) this.#forget(new Error('Your sign-in has expired.'));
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
      sessionStorage.setItem(STORAGE_KEY, token);
    } catch (error) {
      // An outage says nothing about the token, so a reload may try it again.
      if (error instanceof HubbubError && error.status === 401) this.#forget();
      this.error = error;
    }
    this.isChecking = false;
    this.changed();
  }

  signOut(): void {
    this.#tell({ type: 'signOut' });
    this.#forget();
  }

  #tell(note: Note): void {
    this.#tabs.postMessage(note);
  }

  #forget(error?: unknown): void {
    this.client.close();
    this.#token = undefined;
    sessionStorage.removeItem(STORAGE_KEY);
    Object.assign(this, { about: undefined, error });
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
export const mayPlay = (): boolean =>
  hasRole('admin', 'moderator', 'agent') && ['comments', 'support'].some(hasFeature);
