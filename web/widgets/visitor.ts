// Who is using a widget: the site's user, a guest or nobody.
import { type Client, createClient, readClaims, type TokenSource } from '../client/index.ts';
import type { Person } from '../shared/avatar.tsx';
import { Store } from '../shared/store.ts';

/** Someone is watching, and would rather be told. */
const RETRY_FOR_MS = 10_000;

export const isGuest = (person: Person | null | undefined): boolean => person?.id.startsWith('guest:') === true;

/** A browser may forbid storage. A guest then lasts as long as the page. */
function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

interface VisitorOptions {
  /** Each widget keeps its own guest, so that taking a name in one does not end a chat in the other. */
  tag: string;
  server: string;
  token: TokenSource;
  signInUrl: string | null;
}

export class Visitor extends Store {
  readonly client: Client;
  readonly signInUrl: string | null;
  user: Person | undefined;
  /** Whether someone who is not signed in may write as a guest. */
  mayBeGuest = false;
  #siteToken: TokenSource;
  #guestToken: string | null | undefined;
  #joining: Promise<void> | undefined;
  #refusedHeader: string | null = null;
  readonly #storageKey: string;

  constructor({ tag, server, token, signInUrl }: VisitorOptions) {
    super();
    this.signInUrl = signInUrl;
    this.#siteToken = token;
    this.#storageKey = `${tag} guest ${server}`;
    this.client = createClient({
      url: server,
      token: () => this.#nextToken(),
      retryForMs: RETRY_FOR_MS,
      fetch: async (url, request) => {
        const response = await fetch(url, request);
        if (response.status === 401)
          this.#refusedHeader = new Headers(request?.headers).get('authorization') ?? this.#refusedHeader;
        return response;
      },
    });
  }

  async identify(): Promise<void> {
    if (await this.client.claims()) return;
    // The site has nobody signed in, and need not be asked again for every request.
    this.#siteToken = undefined;
    this.mayBeGuest = await this.client.call('GET /v1/guests').then(
      ({ isEnabled }) => isEnabled,
      (error) => (error.status === 404 ? false : Promise.reject(error)),
    );
    if (this.mayBeGuest) this.#guestToken = withStorage((storage) => storage.getItem(this.#storageKey));
    await this.client.claims();
    this.changed();
  }

  /** Before a write: makes a guest of someone who may be one, or a new one of a guest who now gives a name. */
  async join(name?: string): Promise<void> {
    if (!this.mayBeGuest || (this.user && (this.user.name || !name?.trim()))) return;
    this.#joining ??= this.#becomeGuest(name).finally(() => {
      this.#joining = undefined;
    });
    return this.#joining;
  }

  async #becomeGuest(name: string | undefined): Promise<void> {
    const { token } = await this.client.call('POST /v1/guests', { body: { name: name?.trim() || undefined } });
    this.#guestToken = token;
    withStorage((storage) => storage.setItem(this.#storageKey, token));
    await this.client.renewToken();
  }

  /** A token that the server has refused counts as none, so that public comments can still be read. */
  async #nextToken(): Promise<string | undefined> {
    const given =
      (typeof this.#siteToken === 'function' ? await this.#siteToken() : this.#siteToken) || this.#guestToken;
    const token = given && `Bearer ${given}` !== this.#refusedHeader ? given : undefined;
    const claims = readClaims(token);
    const before = this.user?.id;
    this.user = claims && { id: claims.sub, name: claims.name, picture: claims.picture };
    if (this.user?.id !== before) this.changed();
    return token;
  }
}
