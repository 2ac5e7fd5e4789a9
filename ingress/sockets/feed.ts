import type { ChannelRule } from '../../api/define-route.ts';
import type { NodeServices } from '../../api/node-services.ts';
import { preciseNow } from '../../platform/clock.ts';
import type { Sql } from '../../platform/database/database.ts';
import { Pump } from '../../platform/pump.ts';
import type { SpanRecord } from '../../platform/telemetry/spans.ts';
import type { Telemetry } from '../../platform/telemetry/telemetry.ts';
import { type Frame, loadFrames } from '../../store/channels.ts';
import { type ChannelWatch, WENT_BACK } from '../reads/channel-watch.ts';
import type { Connection } from './connection.ts';

const IDLE_MS = 3_600_000;
const MAX_HINTED_FRAMES = 256;

export interface FeedServices {
  sql: Sql;
  node: NodeServices;
  watch: ChannelWatch;
  telemetry: Telemetry;
  /** Asks the channel's rule again, and unsubscribes the connection if it says no. */
  recheck(connection: Connection, channel: string): Promise<void>;
}

function eventsFrame(channel: string, frames: readonly Frame[]): Buffer | undefined {
  const events = frames.map((frame) => frame.events.slice(1, -1)).filter(Boolean);
  if (events.length === 0) return undefined;
  const head = `{"type":"events","channel":${JSON.stringify(channel)},"cursor":"${frames.at(-1)?.version}"`;
  return Buffer.from(`${head},"events":[${events.join(',')}]}`);
}

/** One channel on one node. Each subscriber has a cursor, and gets every frame after it or is told to reload. */
export class Feed {
  readonly #channel: string;
  readonly #rule: ChannelRule;
  readonly #services: FeedServices;
  readonly #cursors = new Map<Connection, number>();
  /** By the version that each follows. */
  readonly #hinted = new Map<number, Frame>();
  readonly #pump: Pump;
  readonly #stopListening: () => void;
  #latestVersion = 0;
  #wentBack = false;
  #lastPush: { from: number; upTo: number; span: Omit<SpanRecord, 'parent'> } | undefined;

  constructor(channel: string, rule: ChannelRule, services: FeedServices) {
    this.#channel = channel;
    this.#rule = rule;
    this.#services = services;
    this.#pump = new Pump('pushing a channel', services.telemetry.logger, async () => {
      const hasPushed = await this.#push();
      return { againInMs: IDLE_MS, gatherMs: hasPushed ? rule.mergeMs : 0 };
    });
    this.#stopListening = services.watch.listen(channel, (version, frame) => this.#hear(version, frame));
  }

  get isEmpty(): boolean {
    return this.#cursors.size === 0;
  }

  /** The subscriber has everything up to this version. */
  add(connection: Connection, cursor: number): void {
    this.#cursors.set(connection, cursor);
    this.#hear(Math.max(cursor, this.#services.watch.lastKnown(this.#channel) ?? 0));
    if (cursor < this.#latestVersion) this.#pump.wake();
  }

  remove(connection: Connection): void {
    this.#cursors.delete(connection);
  }

  close(): void {
    this.#stopListening();
    void this.#pump.stop();
  }

  #hear(version: number, frame?: Frame): void {
    // One that comes after its push is not kept, or it would be replayed without the rule's `restore`.
    if (frame && this.#hinted.size < MAX_HINTED_FRAMES && this.#isAwaited(frame))
      this.#hinted.set(frame.previous, frame);
    // Only hints carry traces, and a recheck may have found this frame first.
    if (frame) this.#trace(frame);
    if (version === WENT_BACK) {
      this.#wentBack = true;
      this.#hinted.clear();
    } else if (version <= this.#latestVersion) return;
    this.#latestVersion = version;
    this.#pump.wake();
  }

  #isAwaited({ version }: Frame): boolean {
    for (const cursor of this.#cursors.values()) if (cursor < version) return true;
    return false;
  }

  async #framesBetween(after: number, upTo: number): Promise<Frame[] | undefined> {
    const frames: Frame[] = [];
    for (let frame = this.#hinted.get(after); frame && frame.version <= upTo; frame = this.#hinted.get(frame.version)) {
      frames.push(frame);
    }
    return frames.at(-1)?.version === upTo ? frames : this.#fromHistory(after, upTo);
  }

  async #fromHistory(after: number, upTo: number): Promise<Frame[] | undefined> {
    const { sql, node } = this.#services;
    const frames = await loadFrames(sql, this.#channel, after, upTo);
    const last = frames?.at(-1);
    if (!frames || !last || !this.#rule.restore) return frames;
    const kept = frames.flatMap(({ events }) => JSON.parse(events));
    const events = await this.#rule.restore(kept, { key: this.#channel.slice(this.#rule.kind.length + 1), node });
    return events && [{ ...last, events: JSON.stringify(events) }];
  }

  async #push(): Promise<boolean> {
    const upTo = Math.max(0, this.#latestVersion);
    const wentBack = this.#wentBack;
    this.#wentBack = false;
    // Nearly always there is one cursor, so a frame is put together once for all subscribers.
    const cursors = new Set([...this.#cursors.values()].filter((cursor) => wentBack || cursor < upTo));
    for (const cursor of cursors)
      await this.#pushFrom(cursor, upTo, wentBack ? undefined : await this.#framesBetween(cursor, upTo));
    for (const { previous, version } of this.#hinted.values()) if (version <= upTo) this.#hinted.delete(previous);
    return cursors.size > 0;
  }

  async #pushFrom(from: number, upTo: number, frames: Frame[] | undefined): Promise<void> {
    const channel = this.#channel;
    const startedAt = preciseNow();
    const mayHaveClosed = this.#rule.recheckOn?.some(
      (kind) => !frames || frames.some(({ events }) => events.includes(`"kind":${JSON.stringify(kind)}`)),
    );
    // Whoever joins while the rule is being asked waits for the next round, and is asked about then.
    const waiting = [...this.#cursors.keys()].filter((connection) => this.#cursors.get(connection) === from);
    if (mayHaveClosed) await Promise.all(waiting.map((connection) => this.#services.recheck(connection, channel)));

    const text = frames ? eventsFrame(channel, frames) : JSON.stringify(subscribed(channel, upTo, false));
    for (const connection of waiting) {
      if (this.#cursors.get(connection) !== from) continue;
      this.#cursors.set(connection, upTo);
      if (text) connection.sendText(text);
    }
    const attributes = { 'hubbub.channel_kind': this.#rule.kind, 'hubbub.socket_count': waiting.length };
    this.#lastPush = {
      from,
      upTo,
      span: { name: 'push events', kind: 'producer', startedAt, endedAt: preciseNow(), attributes },
    };
    for (const frame of this.#hinted.values()) this.#trace(frame);
  }

  #trace({ version, traceparents = [] }: Frame): void {
    const push = this.#lastPush;
    if (!push || version <= push.from || version > push.upTo) return;
    this.#services.telemetry.tracing.record(traceparents.map((parent) => ({ ...push.span, parent })));
  }
}

export const subscribed = (channel: string, cursor: number, resumed: boolean) => ({
  type: 'subscribed',
  channel,
  cursor: String(cursor),
  resumed,
});
