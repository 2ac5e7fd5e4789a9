// One session as the server has it: its state and its messages, kept live.
import { type ChatMessage, type Client, hasCode, type Session, type SessionEvent } from '../../client/index.ts';

export class Transcript {
  readonly id: string;
  status: Session['status'] = 'bot';
  agent: Session['agent'] = null;
  isAnswering = false;
  messages: ChatMessage[] = [];
  /** The sequence of the first reply that the customer has not seen. */
  unreadFrom: number | null = null;
  /** Where the replies start that came while the customer was away. It stays once they are seen. */
  newFrom: number | null = null;
  isLive = true;
  error: unknown;
  readonly #client: Client;
  readonly #onChange: () => void;
  #following = new AbortController();
  /** For each load under way, the events that its answer may be too old to show. */
  readonly #missed = new Set<SessionEvent[]>();
  #readUpTo = 0;
  /** The server marks only what a person or a late action says, so the bot's other replies need no write. */
  #isMarked = false;

  constructor(client: Client, id: string, onChange: () => void) {
    this.id = id;
    this.#client = client;
    this.#onChange = onChange;
  }

  get unreadCount(): number {
    const from = this.unreadFrom ?? Number.POSITIVE_INFINITY;
    return this.messages.filter((message) => message.sequence >= from && isReply(message)).length;
  }

  follow(): void {
    this.stop();
    this.#following = new AbortController();
    this.error = undefined;
    const { signal } = this.#following;
    const fail = (error: unknown) => {
      if (signal.aborted || hasCode(error, 'closed')) return;
      this.error = error;
      this.#onChange();
    };
    const unsubscribe = this.#client.subscribe(`session:${this.id}`, {
      // It outlasts a lost connection, which the visitor is told of already.
      onReload: () => void this.load(Number.POSITIVE_INFINITY).catch(fail),
      onRefused: fail,
      onLive: (isLive) => {
        this.isLive = isLive;
        this.#onChange();
      },
      onEvents: (events) => {
        for (const missed of this.#missed) missed.push(...events);
        for (const event of events) this.#hear(event);
        this.#onChange();
      },
    });
    signal.addEventListener('abort', unsubscribe);
  }

  stop(): void {
    this.#following.abort();
  }

  async load(retryForMs?: number): Promise<void> {
    const input = { params: { session: this.id }, signal: this.#following.signal, retryForMs };
    const missed: SessionEvent[] = [];
    this.#missed.add(missed);
    try {
      const { status, agent, isAnswering, unreadFrom } = await this.#client.call('GET /v1/sessions/:session', input);
      const messages = [];
      const query = {
        limit: 100,
        after: this.messages.findLast(({ sequence }, index) => sequence === index + 1)?.sequence,
      };
      for await (const each of this.#client.items('GET /v1/sessions/:session/messages', { ...input, query }))
        messages.push(each);
      Object.assign(this, { status, agent, isAnswering });
      this.#add(messages);
      if (unreadFrom.user !== null) this.#markUnread(unreadFrom.user, true);
      this.newFrom ??= this.unreadFrom;
      for (const event of missed) this.#hear(event);
    } finally {
      this.#missed.delete(missed);
    }
    this.#onChange();
  }

  markRead(): void {
    if (this.unreadFrom === null) return;
    this.#readUpTo = this.messages.at(-1)?.sequence ?? 0;
    this.unreadFrom = null;
    const input = { params: { session: this.id }, body: { sequence: this.#readUpTo } };
    // If it fails, the mark only shows once more.
    if (this.#isMarked) void this.#client.write('POST /v1/sessions/:session/read', input).catch(() => {});
    this.#isMarked = false;
    this.#onChange();
  }

  #markUnread(sequence: number, isMarked: boolean): void {
    if (sequence <= this.#readUpTo) return;
    this.unreadFrom = Math.min(this.unreadFrom ?? sequence, sequence);
    this.#isMarked ||= isMarked;
  }

  #hear(event: SessionEvent): void {
    if ('isAnswering' in event) this.isAnswering = event.isAnswering;
    if (event.kind === 'chat.status') Object.assign(this, { status: event.status, agent: event.agent });
    if (event.kind === 'chat.read' && event.unreadFrom.user === null && this.#isMarked) this.unreadFrom = null;
    if (event.kind !== 'chat.message' && event.kind !== 'chat.reply') return;
    const mayBeLate = this.status !== 'bot' || this.messages.some(({ status }) => status === 'uncertain');
    if (isReply(event)) this.#markUnread(event.sequence, event.from === 'agent' || mayBeLate);
    this.#add([event]);
  }

  #add(arrived: ChatMessage[]): void {
    const byId = new Map([...this.messages, ...arrived].map((message) => [message.id, message]));
    this.messages = [...byId.values()].sort((one, other) => one.sequence - other.sequence);
  }
}

/** Not the customer's own, and not a line that only tells what became of the chat. */
export const isReply = ({ from, status }: Partial<ChatMessage>): boolean =>
  from !== 'user' && status !== 'taken_over' && status !== 'closed';
