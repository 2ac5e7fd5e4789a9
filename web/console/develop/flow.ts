// What the playground's visitor hears on their socket: the outcomes of their writes, and the events of their channels.

import { type Client, createClient, type TokenSource } from '../../client/index.ts';
import { Store } from '../../shared/store.ts';
import { hasFeature } from '../account.ts';
import { SERVER } from '../place.ts';

export const TARGET = 'console-playground';
const KEPT_LINES = 40;
const LOOK_EVERY_MS = 1000;

export interface Line {
  number: number;
  at: number;
  /** An outcome's status, or an event's kind. */
  kind: string;
  text?: string;
  eventId?: string;
}

export class Flow extends Store {
  lines: Line[] = [];
  #count = 0;
  /** Null when it is known that there is none. */
  #sessionId: string | null | undefined;

  /** Gives the function that stops it. */
  start(token: TokenSource): () => void {
    const client = createClient({ url: SERVER, token, retryForMs: 0, openSocket: (url) => this.#open(url) });
    if (hasFeature('comments')) client.subscribe(`target:${TARGET}`, { onEvents: this.#hear });
    // A look that fails is made good by the next.
    const look = () => hasFeature('support') && !document.hidden && this.#followSession(client).catch(() => undefined);
    const timer = setInterval(look, LOOK_EVERY_MS);
    void look();
    return () => {
      clearInterval(timer);
      client.close();
    };
  }

  /** The chat widget opens sessions by itself. One that is new is followed from its first event. */
  async #followSession(client: Client): Promise<void> {
    const id = (await client.call('GET /v1/sessions', { query: { limit: 1 } })).items[0]?.id ?? null;
    const cursor = this.#sessionId === undefined ? undefined : '0';
    if (id && id !== this.#sessionId) client.subscribe(`session:${id}`, { cursor, onEvents: this.#hear });
    this.#sessionId = id;
  }

  /** The client keeps outcomes to itself, so they are read from its socket. */
  #open(url: string): WebSocket {
    const socket = new WebSocket(url);
    socket.addEventListener('message', ({ data }) => {
      const { type, status, eventId, error } = JSON.parse(data);
      if (type === 'outcome') this.#add({ kind: status, eventId, text: error?.message });
    });
    return socket;
  }

  readonly #hear = (events: { kind: string; text?: string | null; status?: string }[]) => {
    for (const { kind, text, status } of events) this.#add({ kind, text: text ?? status });
  };

  #add(line: Omit<Line, 'number' | 'at'>): void {
    this.lines = [{ ...line, number: this.#count++, at: Date.now() }, ...this.lines].slice(0, KEPT_LINES);
    this.changed();
  }
}
