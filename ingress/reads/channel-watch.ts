import { LRUCache } from 'lru-cache';
import { Batcher } from '../../platform/batcher.ts';
import type { Sql } from '../../platform/database/database.ts';
import { Pump } from '../../platform/pump.ts';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { type Frame, loadVersions } from '../../store/channels.ts';
import { onHint } from '../../store/hints.ts';

const RECHECK_EVERY_MS = 250;
const TRUSTED_FOR_MS = 600;
const MAX_CHANNELS = 100_000;
const CHANNELS_PER_QUERY = 5000;
/** Readers of many quiet channels would otherwise cause a query each. */
const CHECK_LIMITS = { maxWeight: CHANNELS_PER_QUERY, maxWaiting: 20, longestGatherMs: 10 };

interface Known {
  version: number;
  checkedAt: number;
  stopListening(): void;
}

/** Heard instead of a version when the channel's history can no longer be trusted. */
export const WENT_BACK = -1;

/** Gets the frame too, when a hint brought it. */
export type VersionListener = (version: number, frame?: Frame) => void;

/** The channel versions that this node holds. Hints raise them at once; rechecks heal the hints that were missed. */
export class ChannelWatch {
  readonly #known = new LRUCache<string, Known>({ max: MAX_CHANNELS, dispose: (known) => known.stopListening() });
  readonly #listeners = new Map<string, VersionListener>();
  readonly #checks: Batcher<string, number>;
  readonly #rechecks: Pump;
  readonly #bus: Bus;
  readonly #sql: Sql;
  readonly #usedSinceRecheck = new Set<string>();

  constructor(sql: Sql, bus: Bus, logger: Logger) {
    this.#sql = sql;
    this.#bus = bus;
    this.#checks = new Batcher(CHECK_LIMITS, (channels) => this.#load(channels));
    this.#rechecks = new Pump('channel recheck', logger, async () => {
      const channels = [...new Set([...this.#usedSinceRecheck, ...this.#listeners.keys()])];
      this.#usedSinceRecheck.clear();
      while (channels.length > 0) await this.#load(channels.splice(0, CHANNELS_PER_QUERY));
      return { againInMs: RECHECK_EVERY_MS };
    });
    this.#rechecks.wake();
  }

  /** The version, if it was checked lately. While the database is away, the last one known. */
  peek(channel: string): number | undefined {
    const known = this.#known.get(channel);
    if (!known || known.version < 0) return undefined;
    this.#usedSinceRecheck.add(channel);
    return performance.now() - known.checkedAt < TRUSTED_FOR_MS || this.#rechecks.failing ? known.version : undefined;
  }

  lastKnown(channel: string): number | undefined {
    return this.#known.peek(channel)?.version;
  }

  /** Asks the database. */
  check(channel: string): Promise<number> {
    return this.#checks.add(channel);
  }

  learn(channel: string, version: number, frame?: Frame): void {
    const known = this.#known.peek(channel);
    if (known && version > known.version) known.version = version;
    this.#listeners.get(channel)?.(version, frame);
  }

  /** One listener a channel. It may hear a version more than once, and late. */
  listen(channel: string, listener: VersionListener): () => void {
    this.#listeners.set(channel, listener);
    return () => this.#listeners.delete(channel);
  }

  async stop(): Promise<void> {
    await this.#rechecks.stop();
    this.#known.clear();
  }

  /** Its hints are heard for as long as it is known, since its pages are served during an outage however old they are. */
  #enter(channel: string): Known {
    const stopListening = onHint(this.#bus, `frames:${channel}`, (frames) => {
      for (const frame of frames) this.learn(channel, frame.version, frame);
    });
    const known = { version: -1, checkedAt: Number.NEGATIVE_INFINITY, stopListening };
    this.#known.set(channel, known);
    return known;
  }

  async #load(channels: string[]): Promise<number[]> {
    const checkedAt = performance.now();
    // Entered first, so that a hint which overtakes the answer is kept.
    const before = channels.map((channel) => {
      const known = this.#known.get(channel) ?? this.#enter(channel);
      return { channel, known, version: known.version };
    });
    const versions = await loadVersions(this.#sql, channels);
    return before.map(({ channel, known, version: held }, index) => {
      const stored = versions[index] as number;
      known.checkedAt = Math.max(known.checkedAt, checkedAt);
      // Lower than what was committed before we asked: the database was restored, or failed over.
      if (stored < held) {
        known.version = stored;
        this.#listeners.get(channel)?.(WENT_BACK);
      }
      this.learn(channel, stored);
      return known.version;
    });
  }
}
