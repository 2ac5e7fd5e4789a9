// A visitor's one support chat. No session is opened until they write.
import type { Accepted, WriteOptions } from '../../client/index.ts';
import { Kept } from '../../shared/kept.ts';
import type { Unsent } from '../../shared/outbox.ts';
import { Store } from '../../shared/store.ts';
import { Desk } from '../desk.ts';
import type { Visitor } from '../visitor.ts';
import { Transcript } from './transcript.ts';

export const MAX_CHARACTERS = 2000;
export const BOX = 'box';

/** Its session is fixed before it is first sent, so that a repeat cannot reach another. */
export interface Written {
  text: string;
  session?: string;
}

export class Conversation extends Store {
  readonly visitor: Visitor;
  /** Undefined until it has loaded. */
  desk: Desk<Written> | undefined;
  transcript: Transcript | undefined;
  loadError: unknown;
  moveError: unknown;
  readonly #context: () => Record<string, unknown>;
  /** Holds the id of the ended chat that the visitor has left behind. */
  #left: Kept<string> | undefined;

  constructor(visitor: Visitor, context: () => Record<string, unknown>) {
    super();
    this.visitor = visitor;
    this.#context = context;
    // A sign-in has come back, or they have started a chat elsewhere.
    const lookAgain = () => void (this.desk && visitor.user && this.#find().catch(() => {}));
    visitor.listeners.add(lookAgain);
    addEventListener('focus', lookAgain, { signal: visitor.options.signal });
  }

  async start(): Promise<void> {
    const { visitor } = this;
    this.loadError = undefined;
    this.changed();
    try {
      await visitor.identify();
      this.#left ??= new Kept(visitor.ownerOf(''), 'left', visitor.options.signal);
      if (visitor.user) await this.#find().catch((error: unknown) => visitor.user && Promise.reject(error));
      this.desk ??= this.#openDesk();
    } catch (error) {
      this.loadError = error;
    }
    this.changed();
  }

  /** What the ended chat refused goes to the new one. */
  startAgain(): void {
    if (this.transcript?.status === 'closed') {
      this.#left?.set('session', this.transcript.id);
      this.#show(undefined);
    }
    const outbox = this.desk?.outbox;
    for (const message of outbox?.messages ?? []) {
      if (message.error?.code === 'session_closed') outbox?.retry(message, { text: message.content.text });
    }
  }

  send(text: string): void {
    this.moveError = undefined;
    if (this.transcript) this.transcript.newFrom = null;
    this.desk?.outbox.add(BOX, { text, session: this.transcript?.id });
  }

  async move(to: 'handoff' | 'release' | 'close'): Promise<void> {
    const session = this.transcript?.id as string;
    this.moveError = undefined;
    this.changed();
    try {
      await this.visitor.client.apply(`POST /v1/sessions/:session/${to}`, { params: { session } });
      if (to === 'close') this.#left?.set('session', session);
    } catch (error) {
      this.moveError = error;
    }
    this.changed();
  }

  #openDesk(): Desk<Written> {
    const courier = {
      write: (message: Unsent<Written>, options: WriteOptions) => this.#write(message, options),
      copiesOf: ({ content }: Unsent<Written>) =>
        this.transcript?.messages.flatMap(({ id, from, text }) =>
          from === 'user' && text === content.text ? id : [],
        ) ?? [],
      onApplied: (message: Unsent<Written>) => this.#catchUp(message),
    };
    return new Desk<Written>(this.visitor, '', courier, () => this.changed());
  }

  async #write(message: Unsent<Written>, options: WriteOptions): Promise<Accepted> {
    const { client } = this.visitor;
    let { text, session } = message.content;
    if (!session) {
      await this.visitor.join();
      const input = { ...options, idempotencyKey: undefined, body: { context: this.#context(), reuse: true } };
      const { id } = (await client.apply('POST /v1/sessions', input)).result as { id: string };
      session = this.desk?.outbox.get(message.name)?.content.session ?? id;
      this.desk?.outbox.amend(message, { content: { text, session } });
      this.#show(session);
    }
    return client.write('POST /v1/sessions/:session/messages', { ...options, params: { session }, body: { text } });
  }

  /** A message must not vanish between its outcome and a push that is late, or that goes to a socket that is down. */
  async #catchUp({ content, accepted }: Unsent<Written>): Promise<void> {
    if (!this.transcript || this.transcript.status === 'closed') this.#show(content.session);
    const { transcript } = this;
    if (transcript?.messages.some(({ id }) => id === accepted?.id)) return;
    await transcript?.load(Number.POSITIVE_INFINITY).catch(() => {});
  }

  /** An ended chat is shown while it has unread replies, or had an agent and has not been left. */
  async #find(): Promise<void> {
    const { transcript: before } = this;
    if (before && before.status !== 'closed' && !before.error) return;
    const { session } = await this.visitor.client.call('GET /v1/sessions/current');
    const isOver = session?.status === 'closed' && session.unreadFrom.user === null;
    const isLeft = isOver && (!session.agent || this.#left?.get('session') === session.id);
    if (this.transcript !== before) return;
    if (before && session?.id === before.id) return before.error ? before.follow() : undefined;
    if (!session || isLeft) return this.#show(undefined);
    const found = new Transcript(this.visitor.client, session.id, () => this.changed());
    await found.load();
    if (this.transcript === before) this.#show(found.id, found);
  }

  #show(id: string | undefined, loaded?: Transcript): void {
    if (id === this.transcript?.id) return;
    this.transcript?.stop();
    this.transcript = loaded ?? (id ? new Transcript(this.visitor.client, id, () => this.changed()) : undefined);
    this.transcript?.follow();
    this.moveError = undefined;
    this.changed();
  }
}
