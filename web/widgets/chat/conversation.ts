// A visitor's support session. None is opened until they write.
import type { ChatMessage, Session, SessionEvent } from '../../client/index.ts';
import { Store } from '../../shared/store.ts';
import { Draft } from '../draft.ts';
import type { Visitor } from '../visitor.ts';

export const MAX_CHARACTERS = 2000;

export interface Outgoing {
  key: string;
  text: string;
  id?: string;
}

export class Conversation extends Store {
  readonly visitor: Visitor;
  readonly draft = new Draft();
  messages: ChatMessage[] = [];
  /** Shown at once, until the server's copy comes. */
  outgoing: Outgoing[] = [];
  session: Pick<Session, 'id' | 'status' | 'agent'> | undefined;
  isReady = false;
  isLive = true;
  loadError: unknown;
  /** Replies that came live. The view sets it back once they are seen. */
  unreadCount = 0;
  readonly #context: () => Record<string, unknown>;
  #following = new AbortController();
  #sending: Promise<unknown> = Promise.resolve();
  #statusChanges = 0;

  constructor(visitor: Visitor, context: () => Record<string, unknown>) {
    super();
    this.visitor = visitor;
    this.#context = context;
  }

  async start(): Promise<void> {
    this.loadError = undefined;
    this.changed();
    await this.#loading(async () => {
      await this.visitor.identify();
      if (this.visitor.user) {
        const [latest] = (await this.visitor.client.call('GET /v1/sessions', { query: { limit: 1 } })).items;
        if (latest && latest.status !== 'closed') this.#follow(latest);
      }
      this.isReady = true;
    });
  }

  startAgain(): void {
    this.#following.abort();
    Object.assign(this, { session: undefined, messages: [], outgoing: [], isLive: true });
    this.draft.error = undefined;
    this.changed();
  }

  /** One at a time, so that messages arrive as they were written. */
  send(text: string): void {
    const outgoing: Outgoing = { key: this.draft.keyFor(text), text };
    this.outgoing.push(outgoing);
    this.draft.error = undefined;
    this.changed();
    this.#sending = this.#sending.then(async () => {
      try {
        const input = { params: { session: await this.#open() }, body: { text }, idempotencyKey: outgoing.key };
        outgoing.id = (await this.visitor.client.apply('POST /v1/sessions/:session/messages', input)).id;
        this.#add([]);
      } catch (error) {
        const hasArrived = !this.outgoing.includes(outgoing);
        this.outgoing = this.outgoing.filter((each) => each !== outgoing);
        if (!hasArrived) this.draft.giveBack(text, outgoing.key, error);
      }
      this.changed();
    });
  }

  move(to: 'handoff' | 'close'): void {
    this.#sending = this.#sending.then(async () => {
      try {
        await this.visitor.client.apply(`POST /v1/sessions/:session/${to}`, {
          params: { session: await this.#open() },
        });
      } catch (error) {
        this.draft.error = error;
      }
      this.changed();
    });
  }

  async #open(): Promise<string> {
    if (this.session) return this.session.id;
    await this.visitor.join();
    const id = (await this.visitor.client.apply('POST /v1/sessions', { body: { context: this.#context() } }))
      .id as string;
    this.#follow({ id, status: 'bot', agent: null });
    return id;
  }

  #follow(session: NonNullable<Conversation['session']>): void {
    this.#following.abort();
    this.#following = new AbortController();
    const { signal } = this.#following;
    this.session = session;
    const unsubscribe = this.visitor.client.subscribe(`session:${session.id}`, {
      onReload: () => void this.#loading(() => this.#catchUp(session, signal), signal),
      onRefused: (error) => void this.#loading(() => Promise.reject(error)),
      onLive: (isLive) => {
        this.isLive = isLive;
        this.changed();
      },
      onEvents: (events) => {
        for (const event of events) this.#hear(session, event);
        this.changed();
      },
    });
    signal.addEventListener('abort', unsubscribe);
  }

  #hear(session: object, event: SessionEvent): void {
    if (event.kind === 'chat.status') {
      this.#statusChanges++;
      Object.assign(session, { status: event.status, agent: event.agent });
    } else if (event.kind === 'chat.message' || event.kind === 'chat.reply') {
      this.unreadCount += Number(event.from !== 'user');
      // It can come before the answer that tells its id.
      const isUnclaimed = event.from === 'user' && !this.outgoing.some(({ id }) => id === event.id);
      const own = isUnclaimed && this.outgoing.find(({ id, text }) => !id && text === event.text);
      if (own) own.id = event.id;
      this.#add([event]);
    }
  }

  /** It outlasts a lost connection, since an error here would take away the box that the visitor is writing in. */
  async #catchUp(session: { id: string }, signal: AbortSignal): Promise<void> {
    const { client } = this.visitor;
    const input = { params: { session: session.id }, signal, retryForMs: Number.POSITIVE_INFINITY };
    const statusChanges = this.#statusChanges;
    const { status, agent } = await client.call('GET /v1/sessions/:session', input);
    if (statusChanges === this.#statusChanges) Object.assign(session, { status, agent });
    const messages = [];
    const query = { limit: 100 };
    for await (const each of client.items('GET /v1/sessions/:session/messages', { ...input, query }))
      messages.push(each);
    if (this.session === session) this.#add(messages);
  }

  #add(arrived: ChatMessage[]): void {
    const byId = new Map([...this.messages, ...arrived].map((message) => [message.id, message]));
    this.messages = [...byId.values()].sort((one, other) => one.sequence - other.sequence);
    this.outgoing = this.outgoing.filter(({ id }) => !id || !byId.has(id));
  }

  async #loading(load: () => Promise<void>, signal?: AbortSignal): Promise<void> {
    await load().catch((error: unknown) => {
      if (!signal?.aborted) this.loadError = error;
    });
    this.changed();
  }
}
