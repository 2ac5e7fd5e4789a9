import { setTimeout as sleep } from 'node:timers/promises';
import { createSigner } from 'fast-jwt';
import { Agent, type Dispatcher } from 'undici';
import { SECRET } from './installation.ts';

const RETRY_FOR_MS = 120_000;
const RETRY_EVERY_MS = 200;
const sign = createSigner({ key: SECRET, noTimestamp: true });

export function tokenFor(sub: string, claims: object = {}): string {
  return sign({ sub, name: sub, exp: Math.floor(Date.now() / 1000) + 3600, ...claims });
}

export interface Call {
  token?: string;
  body?: unknown;
  headers?: Record<string, string>;
}

/** Calls the servers in turn. After a lost connection, a 429 or a 503 it sends the same request again. */
export class Client {
  retryCount = 0;
  readonly #servers: readonly { url: string }[];
  readonly #agent = new Agent({ connections: 256 });
  #turn = 0;

  constructor(servers: readonly { url: string }[]) {
    this.#servers = servers;
  }

  async call<Answer>(
    method: Dispatcher.HttpMethod,
    path: string,
    { token, body, headers }: Call = {},
  ): Promise<Answer> {
    const request = {
      method,
      path,
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
    };
    for (const giveUpAt = Date.now() + RETRY_FOR_MS; ; this.retryCount++) {
      const origin = this.#servers[this.#turn++ % this.#servers.length]?.url;
      const { status, text } = await this.#agent
        .request({ ...request, origin })
        .then(async (response) => ({ status: response.statusCode, text: await response.body.text() }))
        .catch((error) => ({ status: 503, text: String(error) }));
      if (status < 300) return JSON.parse(text);
      if ((status !== 429 && status !== 503) || Date.now() > giveUpAt)
        throw new Error(`${method} ${path}: ${status} ${text}`);
      await sleep(RETRY_EVERY_MS);
    }
  }

  /** Every item of a list. */
  async walk<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    const first = `${path}${path.includes('?') ? '&' : '?'}limit=100`;
    for (let next: string | null = first; next; ) {
      const page: { items: Item[]; nextCursor: string | null } = await this.call('GET', next);
      items.push(...page.items);
      next = page.nextCursor && `${first}&cursor=${encodeURIComponent(page.nextCursor)}`;
    }
    return items;
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }
}

/** Does `work` for each item, this many at a time. */
export async function forEach<Item>(
  items: Iterable<Item>,
  concurrency: number,
  work: (item: Item) => Promise<unknown>,
): Promise<void> {
  const shared = {
    [Symbol.iterator]: (
      (iterator) => () =>
        iterator
    )(items[Symbol.iterator]()),
  };
  await Promise.all(
    Array.from({ length: concurrency }, async () => {
      for (const item of shared) await work(item);
    }),
  );
}

export const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

/** Asks until the answer is true. */
export async function waitUntil(what: string, holds: () => Promise<boolean>, limitMs = 300_000): Promise<void> {
  for (const giveUpAt = Date.now() + limitMs; !(await holds()); await sleep(50)) {
    if (Date.now() > giveUpAt) throw new Error(`Gave up waiting until ${what}.`);
  }
}
