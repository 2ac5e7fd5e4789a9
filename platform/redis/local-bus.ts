import type { Logger } from '../telemetry/logger.ts';
import { unpackParcel } from './parcel.ts';
import type { Bus } from './shared-tier.ts';

type Listener = (payload: Buffer) => void;

/** The listeners of this process. */
export class LocalBus implements Bus {
  /** Each subscription is an object of its own, so that one function can be subscribed twice. */
  protected readonly topics = new Map<string, Set<{ listener: Listener }>>();
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  publish(topic: string, payload: Buffer): void {
    this.deliver(topic, payload);
  }

  publishParcel(parcel: Buffer): void {
    for (const [topic, payload] of unpackParcel(parcel, (name) => this.topics.has(name))) this.deliver(topic, payload);
  }

  subscribe(topic: string, listener: Listener): () => void {
    const subscription = { listener };
    const subscriptions = this.topics.get(topic) ?? new Set();
    this.topics.set(topic, subscriptions.add(subscription));
    if (subscriptions.size === 1) this.topicAdded(topic);
    return () => {
      if (!subscriptions.delete(subscription) || subscriptions.size > 0) return;
      this.topics.delete(topic);
      this.topicRemoved(topic);
    };
  }

  async countListeners(topics: readonly string[]): Promise<number[]> {
    return topics.map((topic) => Number(this.topics.has(topic)));
  }

  onReconnect(_listener: () => void): void {}

  protected topicAdded(_topic: string): void {}

  protected topicRemoved(_topic: string): void {}

  protected deliver(topic: string, payload: Buffer): void {
    const subscriptions = this.topics.get(topic);
    if (!subscriptions) return;
    // A listener may subscribe or unsubscribe others.
    for (const subscription of [...subscriptions]) {
      if (subscriptions.has(subscription)) this.shielded(() => subscription.listener(payload));
    }
  }

  protected shielded(call: () => void): void {
    try {
      call();
    } catch (error) {
      this.#logger.error({ err: error }, 'A listener on the bus threw');
    }
  }
}
