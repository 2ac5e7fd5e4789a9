// An agent's own chats, drafts and unsent replies. It runs behind every screen, so that no message goes unnoticed.

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { type ChatMessage, hasCode, type Session } from '../../client/index.ts';
import { Drafts } from '../../shared/drafts.ts';
import { forgetUser, Kept, type Owner } from '../../shared/kept.ts';
import { Outbox, type Unsent } from '../../shared/outbox.ts';
import { Store, useStore } from '../../shared/store.ts';
import { account } from '../account.ts';
import { Loader } from '../parts/loader.ts';
import { say } from '../parts/toast.tsx';
import { SERVER } from '../place.ts';
import { nameOf } from './words.ts';

export const QUEUE = { channel: 'support:queue' };

export type Reply = Unsent<{ text: string }>;

export class Desk extends Store {
  readonly drafts: Drafts<{ text: string }>;
  readonly outbox: Outbox<{ text: string }>;
  /** The agent's own, and those of others in which something waits for them. */
  readonly chats = new Loader(() => this.#load(), QUEUE);
  /** Of the chats that have been opened. */
  readonly #histories = new Map<string, ChatMessage[]>();
  readonly #owner: Owner;
  readonly #ending = new AbortController();
  /** The chats that were the agent's when they last looked. */
  readonly #held: Kept<true>;

  constructor(agentId: string) {
    super();
    const { client } = account;
    const { signal } = this.#ending;
    this.#owner = { app: 'console', server: SERVER, user: agentId };
    this.#held = new Kept(this.#owner, 'held', signal);
    this.drafts = new Drafts(this.#owner, signal);
    this.outbox = new Outbox(this.#owner, signal, {
      client,
      write: ({ place, content }, options) =>
        client.write('POST /v1/sessions/:session/messages', { params: { session: place }, body: content, ...options }),
      copiesOf: ({ place, content }) =>
        this.historyOf(place).flatMap(({ id, author, text }) =>
          author?.id === agentId && text === content.text ? id : [],
        ),
      // If this fails, the open chat's own loading says so.
      onApplied: ({ place }) => this.loadHistory(place).catch(() => undefined),
      onRefused: this.chats.reload,
    });
    for (const part of [this.chats, this.drafts, this.outbox, this.#held]) part.listeners.add(() => this.changed());
  }

  /** Gives the function that stops it. */
  start(): () => void {
    const stop = this.chats.start();
    return () => {
      stop();
      this.#ending.abort();
    };
  }

  /** Wipes what it keeps in this browser. */
  clear(): void {
    this.#ending.abort();
    forgetUser(this.#owner);
  }

  /** The chats with text that has not reached the customer. */
  get unfinished(): string[] {
    const unaccepted = this.outbox.messages.filter(({ accepted }) => !accepted);
    return [...new Set([...this.drafts.names(), ...unaccepted.map(({ place }) => place)])];
  }

  /** How many chats want a look. */
  get newsCount(): number {
    return this.chats.value?.filter((chat) => this.hasNews(chat) || this.hasRefused(chat)).length ?? 0;
  }

  historyOf(id: string): ChatMessage[] {
    return this.#histories.get(id) ?? [];
  }

  /** Fetches only the messages that are new. */
  async loadHistory(id: string): Promise<void> {
    const history = [...this.historyOf(id)];
    const input = { params: { session: id }, query: { limit: 100, after: history.at(-1)?.sequence } };
    for await (const message of account.client.items('GET /v1/sessions/:session/messages', input))
      history.push(message);
    if (history.length <= this.historyOf(id).length) return;
    this.#histories.set(id, history);
    this.changed();
  }

  isMine({ status, agent }: Session): boolean {
    return status === 'agent' && agent?.id === this.#owner.user;
  }

  /** A customer has written, or a colleague has taken the chat. */
  hasNews(chat: Session): boolean {
    const isUnread = chat.unreadFrom.agent !== null;
    if (this.isMine(chat)) return isUnread;
    return this.#held.get(chat.id) === true && (isUnread || chat.status === 'agent');
  }

  hasRefused({ id }: Session): boolean {
    return this.outbox.messages.some(({ place, isRefused }) => place === id && isRefused);
  }

  /** The agent has the chat in sight, up to this message. */
  markRead(chat: Session, sequence: number): void {
    if (!this.isMine(chat) && this.#held.get(chat.id)) this.#held.delete(chat.id);
    if (chat.agent?.id !== this.#owner.user || (chat.unreadFrom.agent ?? Number.POSITIVE_INFINITY) > sequence) return;
    const read = { params: { session: chat.id }, body: { sequence } };
    // If it fails the mark stays, and the next load brings another try.
    account.client.write('POST /v1/sessions/:session/read', read).catch(() => undefined);
  }

  async #load(): Promise<Session[]> {
    const query = { status: 'agent', agent: this.#owner.user, limit: 100 } as const;
    const chats: Session[] = [];
    for await (const chat of account.client.items('GET /v1/support/queue', { query })) chats.push(chat);
    for (const id of new Set([...this.#held.names(), ...this.unfinished])) {
      if (!chats.some((chat) => chat.id === id)) chats.push(...(await this.#loadOne(id)));
    }
    if (!this.#ending.signal.aborted) for (const chat of chats) this.#track(chat);
    return chats;
  }

  async #loadOne(id: string): Promise<Session[]> {
    try {
      return [await account.client.call('GET /v1/sessions/:session', { params: { session: id } })];
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
      // It was erased, or has expired, and what was written for it goes with it.
      for (const { name, place } of this.outbox.messages) if (place === id) this.outbox.delete(name);
      this.drafts.delete(id);
      this.#held.delete(id);
      return [];
    }
  }

  #track(chat: Session): void {
    const isHeld = this.#held.get(chat.id) === true;
    if (this.isMine(chat) && !isHeld) this.#held.set(chat.id, true);
    if (this.isMine(chat)) return;
    if (isHeld && !this.hasNews(chat)) this.#held.delete(chat.id);
    const wasMine = this.chats.value?.some((before) => before.id === chat.id && this.isMine(before));
    if (wasMine && isHeld && chat.status === 'agent' && chat.agent) {
      say({ text: `${nameOf(chat.agent)} took over your chat with ${nameOf(chat.user)}.` });
    }
  }
}

export const DeskContext = createContext<Desk | undefined>(undefined);

/** For the screens that only agents see. */
export function useDesk(): Desk {
  const desk = useContext(DeskContext) as Desk;
  useStore(desk);
  return desk;
}
