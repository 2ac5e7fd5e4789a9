import type { Redis } from 'ioredis';
import type { Database } from '../platform/database/database.ts';
import type { Log } from '../platform/log/log.ts';
import type { SharedTier } from '../platform/redis/shared-tier.ts';

/** The outside world, as operations use it. */
export interface Stores {
  db: Database;
  log: Log;
  shared: SharedTier & { redis?: Redis };
}
