// Who is using a widget: the site's user, a guest or nobody.
import { type Client, createClient, readClaims, type TokenSource } from '../client/index.ts';
import type { Person } from '../shared/avatar.tsx';
import { type Owner, withStorage } from '../shared/kept.ts';
import { Store } from '../shared/store.ts';
import { elect } from './election.ts';
import { fetchFrom } from './origin.ts';
import { SiteToken } from './site-token.ts';

/** Someone is watching, and would rather be told. */
const RETRY_FOR_MS = 10_000;
/** How often a site is asked again that failed, or gave a token that was refused. */
const CHECK_MS = 15_000;

export const isGuest = (person: Person | null | undefined): boolean => person?.id.startsWith('guest:') === true;

interface VisitorOptions {
  /** Each widget keeps its own guest. */
  tag: string;
  server: string;
  token: TokenSource;
  signInUrl: string | null;
  signal: AbortSignal;
  /** The site has signed someone else in, for whom the widget must start again. */
  onReplaced(): void;
}

export class Visitor extends Store {
  readonly client: Client;
  readonly options: VisitorOptions;
  /** Undefined for nobody, and while the user's sign-in has run out. */
  user: Person | undefined;
  lastUser: Person | undefined;
  /** The site's user when the widget started, or '' for none. No other user's token is ever sent. */
  siteUserId: string | undefined;
  #site: SiteToken;
  #nextSite: SiteToken | undefined;
  readonly #guestKey: string;
  #areGuestsOn = false;
  /** For a browser without storage. */
  #guestToken: string | undefined;
  #refusedToken: string | undefined;
  #mustAsk = true;
  #nextCheck: ReturnType<typeof setTimeout> | undefined;

  constructor(options: VisitorOptions) {
    super();
    const { tag, server, token, signal } = options;
    this.options = options;
    this.#site = new SiteToken(token);
    this.#guestKey = `${tag} guest ${server}`;
    this.client = createClient({
      url: server,
      token: () => this.#nextToken(),
      onTokenRefused: (token) => {
        this.#site.refuse(token);
        this.#refusedToken = token;
      },
      retryForMs: RETRY_FOR_MS,
      fetch: fetchFrom(server),
    });
    signal.addEventListener('abort', () => this.client.close());
    // They may have signed in or out, or become a guest, in another tab.
    addEventListener('focus', () => void this.check(), { signal });
    addEventListener('pageshow', ({ persisted }) => persisted && void this.check(), { signal });
    addEventListener('storage', ({ key }) => key === this.#guestKey && void this.client.renewToken(), { signal });
  }

  /** Whether someone who is not signed in may write as a guest. Not while they may be a user after all. */
  get mayBeGuest(): boolean {
    return this.#areGuestsOn && !this.isUnknown;
  }

  get mayWrite(): boolean {
    return this.user !== undefined || this.mayBeGuest;
  }

  get isUnknown(): boolean {
    return this.#site.hasFailed;
  }

  /** Whose drafts these are, once identified. `topic` keeps one widget's apart, such as by target. */
  ownerOf(topic: string): Owner {
    const { tag, server } = this.options;
    return { app: `${tag} ${topic}`, server, user: this.siteUserId ?? '' };
  }

  async identify(): Promise<void> {
    await this.client.claims();
    if (this.siteUserId) return;
    this.#areGuestsOn = await this.client.call('GET /v1/guests').then(
      ({ isEnabled }) => isEnabled,
      (error) => (error.status === 404 ? false : Promise.reject(error)),
    );
    await this.client.claims();
  }

  /** Asks the site again who is signed in. */
  async check(): Promise<void> {
    clearTimeout(this.#nextCheck);
    this.#nextCheck = undefined;
    this.#mustAsk = true;
    if (!this.options.signal.aborted) await this.client.renewToken();
  }

  /** For the same user, the widget goes on undisturbed. */
  async useToken(token: TokenSource): Promise<void> {
    const site = new SiteToken(token);
    this.#nextSite = site;
    await site.ask();
    if (this.#nextSite !== site || this.options.signal.aborted) return;
    if (site.hasFailed || (site.userId ?? '') !== this.siteUserId) return this.options.onReplaced();
    this.#site = site;
    await this.client.renewToken();
  }

  /** Before a write: makes a guest of someone who may be one, or gives a guest the name that they now have. */
  async join(name?: string): Promise<void> {
    await this.client.claims();
    if (!this.mayBeGuest || (this.user && (this.user.name || !name?.trim()))) return;
    const before = this.#storedGuest();
    const { token } = await this.client.call('POST /v1/guests', { body: { name: name?.trim() || undefined } });
    // Another tab or click may have been quicker, and may already have written as its guest.
    const elected = await elect(this.#guestKey, before, token);
    if (this.#storedGuest() === before) {
      this.#guestToken = elected;
      withStorage((storage) => storage.setItem(this.#guestKey, elected));
    }
    await this.client.renewToken();
    if (![before, token].includes(this.#storedGuest())) await this.join(name);
  }

  #storedGuest(): string | undefined {
    return withStorage((storage) => storage.getItem(this.#guestKey)) ?? this.#guestToken;
  }

  /** A token that the server has refused counts as none, so that public comments can still be read. */
  async #nextToken(): Promise<string | undefined> {
    const site = this.#site;
    const before = JSON.stringify([this.user, this.isUnknown]);
    // A site that has nobody signed in need not be asked again for every request.
    if (this.#mustAsk || (this.siteUserId && site.isDue)) {
      this.#mustAsk = false;
      await site.ask();
    }
    if (site.hasFailed || (site.userId && !site.usable))
      this.#nextCheck ??= setTimeout(() => void this.check(), CHECK_MS);
    this.siteUserId ??= site.userId ?? '';
    const isReplaced = site.userId !== undefined && site.userId !== this.siteUserId;
    if (isReplaced && !this.options.signal.aborted) this.options.onReplaced();
    const guestToken = this.mayBeGuest && this.#storedGuest() !== this.#refusedToken ? this.#storedGuest() : undefined;
    const token = isReplaced ? undefined : this.siteUserId ? site.usable : guestToken;
    const claims = readClaims(token);
    this.user = claims && { id: claims.sub, name: claims.name, picture: claims.picture };
    this.lastUser = this.user ?? this.lastUser;
    if (JSON.stringify([this.user, this.isUnknown]) !== before) this.changed();
    return token;
  }
}
