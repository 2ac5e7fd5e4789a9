// Values that outlast the page: one user's, in this browser, and the same in all its tabs.
import { Store } from './store.ts';

/** Text that nobody came back for must not lie on a shared computer for good. */
const KEPT_FOR_MS = 30 * 86_400_000;
const MARK = 'hubbub kept ';

export interface Owner {
  /** What it is kept for, such as one widget on one target. */
  app: string;
  server: string;
  user: string;
}

interface Item<Value> {
  savedAt: number;
  value: Value;
}

/** A browser may forbid storage, or have no room left. What is kept then lasts as long as the page. */
export function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const prefixOf = ({ server, user, app }: Owner) => MARK + JSON.stringify([server, user, app]);
const keysUnder = (prefix: string) => withStorage(Object.keys)?.filter((key) => key.startsWith(prefix)) ?? [];
const remove = (key: string) => withStorage((storage) => storage.removeItem(key));
const read = <Value>(key: string): Item<Value> | undefined =>
  withStorage((storage) => JSON.parse(storage.getItem(key) ?? 'null')) ?? undefined;

export function forgetUser(owner: Owner): void {
  for (const key of keysUnder(prefixOf(owner))) remove(key);
}

/** Each value is an item of its own in localStorage, so a tab that writes one cannot undo another tab's write of another. */
export class Kept<Value> extends Store {
  readonly #prefix: string;
  readonly #values = new Map<string, Value>();
  /** Those that only this page has. */
  readonly #unsaved = new Set<string>();

  constructor(owner: Owner, kind: string, signal: AbortSignal) {
    super();
    this.#prefix = `${prefixOf(owner)} ${kind} `;
    for (const key of keysUnder(MARK)) if (!(Date.now() - (read(key)?.savedAt ?? 0) < KEPT_FOR_MS)) remove(key);
    this.readAgain();
    const hear = (key?: string | null, text?: string | null) => {
      if (key && !key.startsWith(this.#prefix)) return;
      this.readAgain();
      this.changedElsewhere(text ? (JSON.parse(text) as Item<Value>).value : undefined);
      this.changed();
    };
    addEventListener('storage', ({ key, newValue }) => hear(key, newValue), { signal });
    // A page that comes back from the browser's history has missed those events.
    addEventListener('pageshow', () => hear(), { signal });
  }

  get(name: string): Value | undefined {
    return this.#values.get(name);
  }

  names(): string[] {
    return [...this.#values.keys()];
  }

  set(name: string, value: Value): void {
    this.#values.set(name, value);
    this.#unsaved.add(name);
    withStorage((storage) => {
      storage.setItem(this.#prefix + name, JSON.stringify({ savedAt: Date.now(), value }));
      this.#unsaved.delete(name);
    });
    this.changed();
  }

  delete(name: string): void {
    this.#values.delete(name);
    this.#unsaved.delete(name);
    remove(this.#prefix + name);
    this.changed();
  }

  /** Another tab wrote this value, which may have been replaced since. */
  protected changedElsewhere(_value: Value | undefined): void {}

  protected readAgain(): void {
    for (const name of this.names()) if (!this.#unsaved.has(name)) this.#values.delete(name);
    for (const key of keysUnder(this.#prefix)) {
      const [name, item] = [key.slice(this.#prefix.length), read<Value>(key)];
      if (item && !this.#unsaved.has(name)) this.#values.set(name, item.value);
    }
  }
}
