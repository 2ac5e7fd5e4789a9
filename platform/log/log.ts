import type { Sql } from '../database/database.ts';
import type { Bus } from '../redis/shared-tier.ts';

export interface NewRecord {
  partition: number;
  /** The actor's key. */
  key: string;
  value: Buffer;
}

export interface LogRecord {
  offset: number;
  /** May be a view of a larger buffer: copy it before keeping it long or posting it to a worker. */
  value: Buffer;
  /** The record's own time in Kafka. The table log has none. */
  timestamp?: number;
}

export interface PartitionRecords {
  partition: number;
  records: LogRecord[];
}

export interface LogConsumer {
  /**
   * These are now all of this node's partitions, and none is paused. Resolves with the next offset to read for
   * each. Nothing is delivered meanwhile. After a rejection it is called again.
   */
  assigned(partitions: number[]): Promise<Map<number, number>>;
  /** The timestamp of the record before the assigned offset. A log that now has another record there fails. */
  timeBefore?(partition: number): number | undefined;
  /** Each record from the assigned offset on, once and in order. Must not throw. */
  received(partition: number, records: LogRecord[]): void;
  /** Reading on would misread the log, for example from an offset that it no longer has. Delivery has stopped. */
  failed(error: Error): void;
}

export type Presence = Pick<Bus, 'subscribe' | 'countListeners'>;

/** For a log whose partitions are shared among nodes. */
export interface Membership {
  /** Lets the nodes notice a death long before the log would. */
  presence?: Presence;
  /** Partitions that a node took while it is still starting would stand still. */
  mayJoin?: Promise<unknown>;
}

export interface Subscription {
  /** Records already on their way may still arrive. */
  pause(partition: number): void;
  resume(partition: number): void;
  /** Whether the log may hold records that have not been delivered. True whenever that is not known. */
  hasUnread(partition: number): boolean;
  /** Everything below `nextOffset` is committed. This feeds `backlog`; reading never starts from it. */
  applied(partition: number, nextOffset: number): void;
  /** Stops delivery at once and calls `assigned` again. */
  rewind(): void;
  /** Hands the partitions over to other nodes. */
  stop(): Promise<void>;
}

/** The log: durable, partitioned and ordered. */
export interface Log {
  /** Names this log, so that stored offsets are never used with another. */
  readonly identity: string;
  readonly partitionCount: number;
  /**
   * Resolves once every record is durable. One call at a time. Settles within about 5 s; after a rejection any of
   * the records may still appear, and a resend may store one twice.
   */
  append(records: readonly NewRecord[]): Promise<void>;
  /** Returns at once and keeps trying in the background. */
  consume(consumer: LogConsumer, membership?: Membership): Subscription;
  /** The offset that each partition's next record will get. */
  ends(): Promise<number[]>;
  /** Not the same as being short of the end, since Kafka's last offsets may hold only markers. */
  hasRecordsFrom(partition: number, offset: number): Promise<boolean>;
  /**
   * Each partition's records from its offset to its end, in order. A log in the database is read through `snapshot`.
   * `timesBefore` are checked like a consumer's `timeBefore`.
   */
  readFrom(
    offsets: readonly number[],
    snapshot: Sql,
    timesBefore?: readonly (number | null)[],
  ): AsyncIterable<PartitionRecords>;
  /** Records not yet applied, by partition. Rejects while the log cannot be reached. */
  backlog(): Promise<number[]>;
  /** Removes records below these offsets, by partition, once they are older than the log keeps them. */
  trim(appliedOffsets: readonly number[], now: number): Promise<void>;
  close(): Promise<void>;
}
