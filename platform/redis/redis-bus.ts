import { randomBytes } from 'node:crypto';
import type { ChainableCommander, Redis } from 'ioredis';
import type { Logger } from '../telemetry/logger.ts';
import { LocalBus } from './local-bus.ts';
import { PUBLISH_PARCEL } from './parcel.ts';
import type { RedisLink } from './redis-link.ts';

const senderBytes = 8;
const pingIntervalMs = 2000;
const topicsPerCommand = 1000;

type Pipeline = ChainableCommander & { publishParcel(namespace: string, sender: Buffer, parcel: Buffer): unknown };

/** Extends the local bus to other nodes. Each message starts with its sender, which has already heard it. */
export class RedisBus extends LocalBus {
  readonly #sender = randomBytes(senderBytes);
  readonly #link: RedisLink;
  readonly #publisher: Redis;
  readonly #subscriber: Redis;
  readonly #reconnectListeners: (() => void)[] = [];
  readonly #pings: NodeJS.Timeout;
  /** Topics that Redis is yet to be asked for. */
  readonly #joining = new Set<string>();
  /** Topics that lost their last listener. They are kept for a moment, since a user's next request may want one again. */
  readonly #leaving = new Set<string>();
  #outgoing: Pipeline | undefined;

  /** Both connections have been ready once. */
  constructor(link: RedisLink, publisher: Redis, subscriber: Redis, logger: Logger) {
    super(logger);
    this.#link = link;
    this.#publisher = publisher;
    this.#subscriber = subscriber;
    publisher.defineCommand('publishParcel', { lua: PUBLISH_PARCEL, numberOfKeys: 0 });
    subscriber.on('messageBuffer', (channel: Buffer, message: Buffer) => {
      if (this.#sender.equals(message.subarray(0, senderBytes))) return;
      this.deliver(channel.toString().slice(link.namespace.length), message.subarray(senderBytes));
    });
    subscriber.on('ready', () => void this.#resubscribe());
    // A subscriber sends nothing of itself, so it would never learn that its connection has gone silent.
    this.#pings = setInterval(() => {
      this.#send(subscriber.ping());
      this.#tell('unsubscribe', this.#leaving);
    }, pingIntervalMs).unref();
  }

  override publish(topic: string, payload: Buffer): void {
    this.#pipeline()?.publish(this.#link.namespace + topic, Buffer.concat([this.#sender, payload]));
    super.publish(topic, payload);
  }

  override publishParcel(parcel: Buffer): void {
    this.#pipeline()?.publishParcel(this.#link.namespace, this.#sender, parcel);
    super.publishParcel(parcel);
  }

  override async countListeners(topics: readonly string[]): Promise<number[]> {
    const channels = topics.map((topic) => this.#link.namespace + topic);
    const pairs = await this.#publisher.pubsub('NUMSUB', ...channels).catch(() => []);
    return pairs.filter((_, index) => index % 2 === 1).map(Number);
  }

  override onReconnect(listener: () => void): void {
    this.#reconnectListeners.push(listener);
  }

  close(): void {
    clearInterval(this.#pings);
    this.#flush();
  }

  protected override topicAdded(topic: string): void {
    if (this.#leaving.delete(topic)) return;
    if (this.#joining.size === 0) setImmediate(() => this.#tell('subscribe', this.#joining));
    this.#joining.add(topic);
  }

  protected override topicRemoved(topic: string): void {
    if (!this.#joining.delete(topic)) this.#leaving.add(topic);
  }

  /** Empties the set. */
  #tell(command: 'subscribe' | 'unsubscribe', topics: Set<string>): void {
    const channels = [...topics].map((topic) => this.#link.namespace + topic);
    topics.clear();
    while (channels.length > 0) this.#send(this.#subscriber[command](...channels.splice(0, topicsPerCommand)));
  }

  #pipeline(): Pipeline | undefined {
    if (this.#publisher.status !== 'ready') return undefined;
    if (!this.#outgoing) queueMicrotask(() => this.#flush());
    this.#outgoing ??= this.#publisher.pipeline() as Pipeline;
    return this.#outgoing;
  }

  /** All that was published in one turn leaves in one write. */
  #flush(): void {
    if (!this.#outgoing) return;
    const sent = this.#outgoing.exec().then((replies) => {
      for (const [error] of replies ?? []) if (error) throw error;
    });
    this.#outgoing = undefined;
    this.#send(sent);
  }

  /** Listeners are told only once the subscriptions stand again, so that nothing falls between the two. */
  async #resubscribe(): Promise<void> {
    this.#leaving.clear();
    this.#tell('subscribe', new Set(this.topics.keys()));
    await this.#subscriber.ping().catch((error) => this.#link.report(error));
    if (this.#subscriber.status !== 'ready') return;
    for (const listener of this.#reconnectListeners) this.shielded(listener);
  }

  #send(reply: Promise<unknown>): void {
    reply.catch((error) => this.#link.report(error));
  }
}
