import { Redis, type RedisOptions } from 'ioredis';
import { StartupError } from '../startup-error.ts';
import type { Logger } from '../telemetry/logger.ts';

const commandTimeoutMs = 500;
const repeatWarningAfterMs = 60_000;

// Nothing is queued or sent again: a late write is worse than none, and a reader is better off with Postgres.
const options = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maintNotifications: 'disabled',
  connectTimeout: 3000,
  // Replaces a connection that has gone silent, which TCP would take minutes to notice.
  socketTimeout: 3000,
  disconnectTimeout: 200,
  retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  // After a failover, the old primary takes no more writes.
  reconnectOnError: (error) => error.message.startsWith('READONLY'),
} satisfies RedisOptions;

export interface RedisConnection {
  redis: Redis;
  /** Settles when the first try to connect has ended, with its error if it failed. */
  firstAttempt: Promise<Error | undefined>;
}

/** Connections to one Redis, which report an outage once between them. */
export class RedisLink {
  /** Starts every key and topic. */
  readonly namespace: string;
  /** Set while failures are someone else's to report, and once closed. */
  quiet = false;
  readonly #url: string;
  readonly #logger: Logger;
  readonly #connections: Redis[] = [];
  #warnedAtMs: number | undefined;

  constructor(url: string, prefix: string, logger: Logger) {
    // ioredis would take any other text for the name of a host.
    if (!/^rediss?:\/\/[^/]/.test(url) || !URL.canParse(url)) {
      throw new StartupError(
        'REDIS_URL is not a Redis URL.',
        'Write it as redis://:password@host:6379, or rediss:// for TLS, and percent-encode any of @ : / ? # % in the password.',
      );
    }
    this.namespace = prefix.endsWith(':') ? prefix : `${prefix}:`;
    this.#url = url;
    this.#logger = logger;
  }

  connect(): RedisConnection {
    const redis = new Redis(this.#url, { ...options, keyPrefix: this.namespace });
    this.#connections.push(redis);
    const hungUp = () => new Error('the connection was closed');
    const firstAttempt = new Promise<Error | undefined>((resolve) => {
      redis.once('ready', () => resolve(undefined));
      redis.once('error', resolve);
      redis.once('close', () => resolve(hungUp()));
      redis.once('end', () => resolve(hungUp()));
    });
    redis.on('error', (error) => this.report(error));
    redis.on('close', () => this.report(hungUp()));
    redis.on('ready', () => {
      // Not before, or a process that is busy starting would time its own first handshake out.
      redis.options.commandTimeout = commandTimeoutMs;
      void this.#noteRecovery();
    });
    return { redis, firstAttempt };
  }

  /** Warns once for an outage, and at most once a minute for a Redis that is there but refuses commands. */
  report(error: unknown): void {
    if (this.quiet) return;
    const nowMs = performance.now();
    if (this.#warnedAtMs !== undefined && (!this.#isUp() || nowMs - this.#warnedAtMs < repeatWarningAfterMs)) return;
    this.#warnedAtMs = nowMs;
    this.#logger.warn({ reason: reasonOf(error) }, 'Redis is failing; carrying on without it');
  }

  close(): void {
    this.quiet = true;
    for (const redis of this.#connections) redis.disconnect();
  }

  async #noteRecovery(): Promise<void> {
    if (this.#warnedAtMs === undefined) return;
    // A connection that has gone silent still calls itself ready.
    const pings = await Promise.allSettled(this.#connections.map((redis) => redis.ping()));
    if (this.#warnedAtMs === undefined || pings.some((ping) => ping.status === 'rejected')) return;
    this.#warnedAtMs = undefined;
    this.#logger.info('Redis is back');
  }

  #isUp(): boolean {
    return this.#connections.every((redis) => redis.status === 'ready');
  }
}

/** Never the error itself, which carries its command's arguments: the password, or users' text. */
export function reasonOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || String(code);
}
