// Keeps one answer of the server current, and knows when it is not.
import { HubbubError } from '../../client/index.ts';
import { Store } from '../../shared/store.ts';
import { account } from '../account.ts';

const POLL_MS = 2000;
/** A channel says when to load, so polling only mends what it missed. */
const POLL_BESIDE_CHANNEL_MS = 10_000;
const LATE_AFTER_MS = 3000;
/** In a tab that was hidden the value is old already. This only spares a quick answer the warning. */
const LATE_AFTER_PAUSE_MS = 300;
/** However busy a channel is. */
const SHORTEST_GAP_MS = 200;
/** Lists come from projections, which may show a write a moment after its outcome. */
const PROJECTED_WITHIN_MS = 700;

export interface Refreshing {
  /** With `false`, it loads again only after an action or a visit. */
  everyMs?: number | false;
  /** Loads at each of its events, even in a hidden tab. */
  channel?: string;
}

/** Those that are running. It changes when one of them becomes old or current. */
export const loaders = Object.assign(new Store(), { all: new Set<Loader<unknown>>() });

export function reloadAll(): void {
  for (const loader of loaders.all) loader.reload();
}

export function reloadAfterWrite(): void {
  reloadAll();
  setTimeout(reloadAll, PROJECTED_WITHIN_MS);
}

/** The server has judged the request, so what it said before no longer holds. */
const isRefusal = (error: unknown) => error instanceof HubbubError && [400, 403, 404, 410].includes(error.status ?? 0);

export class Loader<Value> extends Store {
  value: Value | undefined;
  error: unknown;
  /** When the value was asked for. */
  loadedAt = 0;
  /** The value could not be renewed in time. */
  isOld = false;
  readonly #load: () => Promise<Value>;
  readonly #everyMs: number | false;
  readonly #channel: string | undefined;
  #state: 'resting' | 'paused' | 'loading' | 'loading again' = 'resting';
  #timer: number | undefined;

  constructor(load: () => Promise<Value>, { channel, everyMs }: Refreshing = {}) {
    super();
    this.#load = load;
    this.#channel = channel;
    this.#everyMs = everyMs ?? (channel ? POLL_BESIDE_CHANNEL_MS : POLL_MS);
  }

  /** Gives the function that stops it. */
  start(): () => void {
    const { reload } = this;
    const resume = () => this.#state === 'paused' && reload();
    const subscriber = { onEvents: reload, onReload: reload, onLive: reload };
    const unsubscribe = this.#channel ? account.client.subscribe(this.#channel, subscriber) : undefined;
    document.addEventListener('visibilitychange', resume);
    loaders.all.add(this);
    reload();
    return () => {
      unsubscribe?.();
      document.removeEventListener('visibilitychange', resume);
      clearTimeout(this.#timer);
      loaders.all.delete(this);
      loaders.changed();
    };
  }

  /** A load that is under way may have read too early, so another follows it. */
  readonly reload = (): void => {
    if (!loaders.all.has(this)) return;
    if (this.#state === 'resting' || this.#state === 'paused') void this.#run();
    else this.#state = 'loading again';
  };

  async #run(): Promise<void> {
    this.#after(this.#state === 'paused' ? LATE_AFTER_PAUSE_MS : LATE_AFTER_MS, () => this.#show(true));
    this.#state = 'loading';
    const askedAt = Date.now();
    try {
      this.value = await this.#load();
      this.loadedAt = askedAt;
      this.error = undefined;
    } catch (error) {
      this.error = error;
      if (isRefusal(error)) this.value = undefined;
    }
    if (!loaders.all.has(this)) return;
    this.#show(this.error !== undefined);
    this.#rest();
  }

  #rest(): void {
    if (this.#state === 'loading again') return this.#after(SHORTEST_GAP_MS, () => void this.#run());
    this.#state = 'resting';
    clearTimeout(this.#timer);
    const waitMs = this.error === undefined ? this.#everyMs : POLL_MS;
    if (waitMs === false) return;
    this.#after(waitMs, () => {
      if (document.hidden && !this.#channel) this.#state = 'paused';
      else this.reload();
    });
  }

  #after(waitMs: number, then: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, waitMs);
  }

  #show(isBehind: boolean): void {
    const wasOld = this.isOld;
    this.isOld = isBehind && this.value !== undefined;
    this.changed();
    if (wasOld || this.isOld) loaders.changed();
  }
}
