// Subscriptions that outlive their sockets.
import { HubbubError } from './errors.ts';
import { Link, type LinkSettings } from './link.ts';
import type { Outcome, Outcomes } from './outcomes.ts';

const PASSING_CODES = ['unavailable', 'overloaded', 'internal_error'];

export interface ChannelEvent {
  kind: string;
}

export interface Subscriber<Event = ChannelEvent & Record<string, unknown>> {
  /** The cursor that came with a page. Every later event is then delivered. */
  cursor?: string;
  /** In order and once, also across reconnects. */
  onEvents(events: Event[], cursor: string): void;
  /** Events before now will not come, so load what you show. Without a `cursor`, this is also called at the start. */
  onReload?(): void;
  /** Whether events are arriving. While not, the client is reconnecting. */
  onLive?(isLive: boolean): void;
  /** The server does not let this caller in, or no longer does. The subscription has ended. */
  onRefused?(error: HubbubError): void;
}

type Frame =
  | { type: 'events'; channel: string; cursor: string; events: never[] }
  | { type: 'subscribed'; channel: string; cursor: string; resumed: boolean }
  | { type: 'unsubscribed' | 'error'; channel?: string; code?: string; message?: string }
  | ({ type: 'outcome' } & Outcome)
  | { type: 'ready' | 'resync' | 'pong' };

interface Channel {
  cursor: string | undefined;
  isLive: boolean;
  /** Each with whether it has yet to be told to reload. */
  subscribers: Map<Subscriber<never>, boolean>;
}

// One subscriber's throw must not cost the others their events.
function tell(channel: Channel, call: (subscriber: Subscriber<never>) => void): void {
  for (const subscriber of [...channel.subscribers.keys()]) {
    queueMicrotask(() => channel.subscribers.has(subscriber) && call(subscriber));
  }
}

export class Channels {
  readonly #channels = new Map<string, Channel>();
  /** Unsubscribes not yet answered. Until they are, that channel's frames belong to an old subscription. */
  readonly #leaving: string[] = [];
  readonly #outcomes: Outcomes;
  readonly #link: Link<Frame>;

  constructor(settings: LinkSettings, outcomes: Outcomes) {
    this.#outcomes = outcomes;
    this.#link = new Link(settings, {
      onUp: () => {
        for (const [channel, { cursor }] of this.#channels) this.#link.send({ type: 'subscribe', channel, cursor });
      },
      onFrame: (frame) => this.#receive(frame),
      onDown: (isRefused) => {
        this.#leaving.length = 0;
        for (const [name, channel] of this.#channels) {
          if (isRefused) this.#refuse(name, channel, 'invalid_token');
          else if (channel.isLive) tell(channel, ({ onLive }) => onLive?.(false));
          channel.isLive = false;
        }
      },
    });
  }

  subscribe(name: string, given: Subscriber<never>): () => void {
    const subscriber = { ...given };
    const { cursor } = subscriber;
    const channel: Channel = this.#channels.get(name) ?? { cursor, isLive: false, subscribers: new Map() };
    if (!this.#channels.has(name)) this.#link.send({ type: 'subscribe', channel: name, cursor });
    this.#channels.set(name, channel);
    // A socket has one place in a channel, so whoever joins it from another place must reload.
    channel.subscribers.set(subscriber, cursor === undefined || cursor !== channel.cursor);
    if (channel.isLive) tell(channel, (each) => each === subscriber && this.#greet(channel, each, true));
    this.#link.start();

    return () => {
      channel.subscribers.delete(subscriber);
      if (channel.subscribers.size > 0 || this.#channels.get(name) !== channel) return;
      if (this.#link.isUp) this.#leaving.push(name);
      this.#link.send({ type: 'unsubscribe', channel: name });
      this.#forget(name);
    };
  }

  close(): void {
    for (const [name, { subscribers }] of this.#channels) {
      subscribers.clear();
      this.#forget(name);
    }
  }

  #forget(name: string): void {
    this.#channels.delete(name);
    if (this.#channels.size > 0) return;
    this.#link.stop();
    this.#leaving.length = 0;
  }

  #greet({ subscribers }: Channel, subscriber: Subscriber<never>, isResumed: boolean): void {
    const mustReload = subscribers.get(subscriber) || !isResumed;
    subscribers.set(subscriber, false);
    subscriber.onLive?.(true);
    if (mustReload) subscriber.onReload?.();
  }

  #refuse(name: string, channel: Channel, code: string, message = `The server ended the subscription to ${name}.`) {
    this.#forget(name);
    tell(channel, ({ onRefused }) => onRefused?.(new HubbubError(code, message)));
  }

  #receive(frame: Frame): void {
    if (frame.type === 'outcome') {
      const { type: _, ...outcome } = frame;
      return this.#outcomes.hear(outcome);
    }
    if (frame.type === 'ready' || frame.type === 'resync') return this.#outcomes.hear();
    // An outage, not a verdict on the token or the channel.
    if (frame.type === 'error' && PASSING_CODES.includes(frame.code ?? '')) return this.#link.reconnect();
    if (!('channel' in frame) || frame.channel === undefined) return;

    const name = frame.channel;
    const leaving = this.#leaving.indexOf(name);
    if (leaving >= 0 && frame.type === 'unsubscribed' && !frame.code) this.#leaving.splice(leaving, 1);
    const channel = this.#channels.get(name);
    if (leaving >= 0 || !channel) return;
    if (frame.type === 'events') {
      channel.cursor = frame.cursor;
      tell(channel, ({ onEvents }) => onEvents(frame.events, frame.cursor));
    } else if (frame.type === 'subscribed') {
      // What a resumed socket missed is still to come, and this one may drop before it does.
      if (!frame.resumed) channel.cursor = frame.cursor;
      channel.isLive = true;
      tell(channel, (subscriber) => this.#greet(channel, subscriber, frame.resumed));
    } else {
      this.#refuse(name, channel, frame.code ?? 'forbidden', frame.message);
    }
  }
}
