import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { toError } from '../../platform/errors.ts';
import { EPOCH_KEY } from '../../platform/redis/shared-tier.ts';

/** An outdated page is never served, but would lie there for a minute. Gives the reason if Redis fails. */
export async function dropCachedPages(redis: Redis | undefined): Promise<string | undefined> {
  if (!redis) return undefined;
  // The client puts its prefix before keys, but not before a pattern.
  const prefix = redis.options.keyPrefix ?? '';
  try {
    // Shuts out the pages that are being loaded at this moment.
    await redis.set(EPOCH_KEY, randomUUID());
    for await (const keys of redis.scanStream({ match: `${prefix}page:*`, count: 1000 }) as AsyncIterable<string[]>) {
      if (keys.length > 0) await redis.unlink(keys.map((key) => key.slice(prefix.length)));
    }
    return undefined;
  } catch (error) {
    return toError(error).message;
  }
}
