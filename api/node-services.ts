import type { Redis } from 'ioredis';
import type { Clock } from '../platform/clock.ts';
import type { Database, Sql } from '../platform/database/database.ts';
import type { Bus } from '../platform/redis/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { Labels, Metric } from '../platform/telemetry/measurements.ts';
import type { Caller, Role } from '../protocol/envelope.ts';
import type { Ids } from '../protocol/ids.ts';
import type { Source } from '../store/entries.ts';
import type { Mark } from '../store/marks.ts';
import type { Views } from '../store/view.ts';
import type { Addressed } from './actor-type.ts';

export interface TokenClaims extends Record<string, unknown> {
  sub: string;
  name?: string;
  picture?: string;
  roles?: readonly Role[];
}

/** Work that is refused before writes in general, the least important first. */
export type MinorWork = 'views' | 'deepPages' | 'likes';

/** What routes, checks and channel rules can use on their node. */
export interface NodeServices {
  /** An outage surfaces as a 503 Problem. */
  db: Database;
  /**
   * For admin and moderator queries, so that they cannot starve readers: a small read-only pool with a short timeout.
   * It is on DATABASE_REPLICA_URL if that is set, and may then trail `db`.
   */
  adminDb: Sql;
  views: Views;
  ids: Pick<Ids, 'create' | 'isValid'>;
  /** Hints to every node. Start your topics with your feature's name. */
  bus: Bus;
  /** Only in a cluster. It prefixes keys by itself, and rejects commands at once while Redis is away. */
  redis?: Redis;
  clock: Clock;
  /** Milliseconds since some moment. Unlike `clock` it never jumps, so use it to measure time that has passed. */
  elapsed: () => number;
  logger: Logger;
  /** An actor's state or one entry, as committed. Calls made together share one query. */
  read<Value>(source: Source<Value>, actorKey: string, key?: string): Promise<Value | undefined>;
  /** Appends an event that no request stands for, and gives its id. No check runs. */
  submit(event: Addressed, caller?: Caller, options?: { idempotencyKey?: string }): Promise<string>;
  /** Marks this moment in the log. `hasReached` tells when all that was accepted before it can be read. */
  mark(): Promise<Mark>;
  /** A token under this installation's secret. */
  signToken(claims: TokenClaims, lifetimeSeconds: number): string;
  /** The fullest partition's backlog: 0 when drained, 1 where its writes are refused. */
  pressure(): number;
  /** Whether the backlog is so long that this kind of work should be refused. */
  sheds(work: MinorWork): boolean;
  measure(metric: Metric, labels?: Labels, value?: number): void;
}
