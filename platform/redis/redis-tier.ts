import type { Redis } from 'ioredis';
import { toError } from '../errors.ts';
import { StartupError } from '../startup-error.ts';
import type { Logger } from '../telemetry/logger.ts';
import { RedisBus } from './redis-bus.ts';
import { connectCache } from './redis-cache.ts';
import { RedisLink, reasonOf } from './redis-link.ts';
import type { SharedCache, SharedTier } from './shared-tier.ts';

function explain(failure: Error): StartupError {
  const reason = reasonOf(failure);
  if (/^(WRONGPASS|NOAUTH|NOPERM)/.test(reason)) {
    return new StartupError(
      `Redis refused the credentials in REDIS_URL (${reason}).`,
      'Check the user and the password.',
    );
  }
  if (/^(CROSSSLOT|MOVED|CLUSTERDOWN)/.test(reason)) {
    return new StartupError(
      `REDIS_URL names a Redis in cluster mode, where one command cannot use keys of different slots (${reason}).`,
      'Use one with cluster mode off (cluster-enabled no). It holds only copies, so a small one will do.',
    );
  }
  if (/certificate/i.test(reason)) {
    return new StartupError(
      `The certificate of the server in REDIS_URL is not trusted (${reason}).`,
      'Set NODE_EXTRA_CA_CERTS to the PEM file of the authority that signed it, and use a host name that it lists.',
    );
  }
  return new StartupError(
    `Cannot reach Redis at REDIS_URL (${reason}).`,
    'Start Redis, or correct the host and the port.',
  );
}

/** Changes nothing. It tries two keys, since a proxy in front of a cluster need not say what it is. */
export async function checkRedis(url: string, logger: Logger): Promise<void> {
  const link = new RedisLink(url, 'hubbub', logger);
  link.quiet = true;
  const { redis, firstAttempt } = link.connect();
  const failure = (await firstAttempt) ?? (await redis.mget('one', 'another').then(() => undefined, toError));
  link.close();
  // A user may be limited to this installation's keys, and a busy start may miss the short timeout.
  if (failure && !/^NOPERM.*keys?\b|timed out$/.test(failure.message)) throw explain(failure);
}

/**
 * Fails if Redis cannot be reached now, and rides out any later outage. `redis` puts the prefix before the keys of
 * its commands, and rejects them while Redis is away.
 */
export async function openRedisTier(
  url: string,
  prefix: string,
  logger: Logger,
): Promise<SharedTier & { redis: Redis }> {
  const link = new RedisLink(url, prefix, logger);
  link.quiet = true;
  const { cache, redis, firstAttempt } = connectCache(link);
  const subscriber = link.connect();
  const failure = (await firstAttempt) ?? (await subscriber.firstAttempt);
  if (failure) {
    link.close();
    throw explain(failure);
  }
  link.quiet = false;
  const bus = new RedisBus(link, redis, subscriber.redis, logger);
  return {
    cache,
    bus,
    redis,
    async close() {
      bus.close();
      link.close();
    },
  };
}

/** The cache alone. It can be opened during an outage, and calls wait for the first try to connect. */
export function openRedisCache(url: string, prefix: string, logger: Logger): SharedCache & { close(): Promise<void> } {
  const link = new RedisLink(url, prefix, logger);
  return Object.assign(connectCache(link).cache, { close: async () => link.close() });
}
