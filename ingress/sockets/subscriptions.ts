import type { ChannelRule } from '../../api/define-route.ts';
import { getOrCreate } from '../../platform/maps.ts';
import { problem } from '../../protocol/errors.ts';
import { channelKind, hasFrames } from '../../store/channels.ts';
import { describeError } from '../http/problems.ts';
import type { Connection } from './connection.ts';
import { Feed, type FeedServices, subscribed } from './feed.ts';

export interface SubscriptionServices extends Omit<FeedServices, 'recheck'> {
  rules: ReadonlyMap<string, ChannelRule>;
  maxSubscriptions: number;
}

/** Which socket is subscribed to what, and whether it still may be. */
export class Subscriptions {
  readonly #services: SubscriptionServices & FeedServices;
  readonly #feeds = new Map<string, Feed>();
  readonly #channelsOf = new Map<Connection, Set<string>>();

  constructor(services: SubscriptionServices) {
    this.#services = { ...services, recheck: (connection, channel) => this.#recheck(connection, channel) };
  }

  get count(): number {
    return [...this.#channelsOf.values()].reduce((sum, channels) => sum + channels.size, 0);
  }

  hasAny(connection: Connection): boolean {
    return this.#channelsOf.has(connection);
  }

  async subscribe(connection: Connection, channel: string, cursor: string | undefined): Promise<void> {
    const { sql, watch, rules, maxSubscriptions } = this.#services;
    this.unsubscribe(connection, channel);
    if ((this.#channelsOf.get(connection)?.size ?? 0) >= maxSubscriptions) {
      throw problem('too_many_subscriptions', `A socket may have at most ${maxSubscriptions} subscriptions.`);
    }
    // The version comes first, so that whatever closes the channel after the rule was asked is still to be pushed.
    const rule = rules.get(channelKind(channel));
    const version = rule ? await watch.check(channel) : 0;
    if (!rule || !(await this.#isAllowed(connection, channel))) {
      throw problem(
        connection.identity || !rule ? 'forbidden' : 'unauthenticated',
        'This socket may not subscribe to that channel.',
      );
    }
    const from = /^\d{1,16}$/.test(cursor ?? '') ? Number(cursor) : undefined;
    const resumed = from !== undefined && (await hasFrames(sql, channel, from, version));
    if (!connection.isOpen) return;

    const start = resumed ? from : version;
    connection.send(subscribed(channel, start, resumed));
    getOrCreate(this.#channelsOf, connection, () => new Set()).add(channel);
    getOrCreate(this.#feeds, channel, () => new Feed(channel, rule, this.#services)).add(connection, start);
  }

  unsubscribe(connection: Connection, channel: string): void {
    const channels = this.#channelsOf.get(connection);
    if (!channels?.delete(channel)) return;
    if (channels.size === 0) this.#channelsOf.delete(connection);
    const feed = this.#feeds.get(channel) as Feed;
    feed.remove(connection);
    if (!feed.isEmpty) return;
    feed.close();
    this.#feeds.delete(channel);
  }

  unsubscribeAll(connection: Connection): void {
    for (const channel of this.#channelsOf.get(connection) ?? []) this.unsubscribe(connection, channel);
  }

  /** A new token may grant less than the last. A rule that cannot be asked counts as a no. */
  async recheckAll(connection: Connection): Promise<void> {
    const channels = [...(this.#channelsOf.get(connection) ?? [])];
    await Promise.all(
      channels.map((channel) =>
        this.#recheck(connection, channel).catch(() => this.#expel(connection, channel, 'unavailable')),
      ),
    );
  }

  async #recheck(connection: Connection, channel: string): Promise<void> {
    try {
      if (!(await this.#isAllowed(connection, channel))) this.#expel(connection, channel, 'forbidden');
    } catch (error) {
      const { status, code } = describeError(error, this.#services.telemetry.logger, { kind: channelKind(channel) });
      // An outage makes the whole channel wait. Any other error is about this subscriber alone.
      if (status === 503) throw error;
      this.#expel(connection, channel, code);
    }
  }

  #expel(connection: Connection, channel: string, code: string): void {
    this.unsubscribe(connection, channel);
    connection.send({ type: 'unsubscribed', channel, code });
  }

  async #isAllowed({ identity }: Connection, channel: string): Promise<boolean> {
    const kind = channelKind(channel);
    const key = channel.slice(kind.length + 1);
    const request = { key, caller: identity?.caller, claims: identity?.claims ?? {}, node: this.#services.node };
    return key !== '' && (await this.#services.rules.get(kind)?.allow(request)) === true;
  }
}
