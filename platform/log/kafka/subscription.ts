import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../telemetry/logger.ts';
import { OutageLog } from '../../telemetry/outage-log.ts';
import type { LogConsumer, Membership, Subscription } from '../log.ts';
import type { Cluster } from './connection.ts';
import { DeadMemberWatch } from './dead-members.ts';
import { GroupMember } from './group-member.ts';
import { Reader, type ReadingStart } from './reader.ts';

const RETRY_DELAY_MS = 250;

/** The group says which partitions to read and the consumer says from where; a reader does the rest. */
export class KafkaSubscription implements Subscription {
  readonly #cluster: Cluster;
  readonly #consumer: LogConsumer;
  readonly #logger: Logger;
  readonly #member: GroupMember;
  readonly #deaths: DeadMemberWatch | undefined;
  readonly #outage: OutageLog;
  readonly #paused = new Set<number>();
  #partitions: number[] | undefined;
  #reader: Reader | undefined;
  /** The consumer has yet to hear of the latest assignment or rewind. */
  #outdated = false;
  #assigning = false;
  #stopping: Promise<void> | undefined;

  constructor(cluster: Cluster, consumer: LogConsumer, logger: Logger, { presence, mayJoin }: Membership = {}) {
    this.#cluster = cluster;
    this.#consumer = consumer;
    this.#logger = logger;
    this.#outage = new OutageLog(logger, 'take over the assigned partitions');
    this.#deaths = presence && new DeadMemberWatch(cluster, presence, logger);
    const listener = {
      joined: (ownId: string, memberIds: string[]) => this.#deaths?.setMembers(ownId, memberIds),
      assigned: (partitions: number[]) => {
        logger.info({ partitions }, 'Kafka assigned partitions');
        this.#partitions = partitions;
        this.rewind();
      },
      progress: () => this.#reader?.progress() ?? [],
      failed: (error: Error) => this.#fail(error),
    };
    this.#member = new GroupMember(cluster, listener, logger, mayJoin);
  }

  pause(partition: number): void {
    this.#paused.add(partition);
    this.#reader?.forgetEnd(partition);
  }

  resume(partition: number): void {
    this.#paused.delete(partition);
  }

  hasUnread(partition: number): boolean {
    return this.#reader?.hasUnread(partition) ?? true;
  }

  applied(partition: number, nextOffset: number): void {
    this.#reader?.applied(partition, nextOffset);
  }

  rewind(): void {
    this.#reader?.stop();
    this.#reader = undefined;
    this.#outdated = true;
    if (!this.#assigning) void this.#assign();
  }

  stop(): Promise<void> {
    this.#reader?.stop();
    this.#stopping ??= this.#member.leave().finally(() => this.#deaths?.stop());
    return this.#stopping;
  }

  /** One call of `assigned` at a time. An answer that a rebalance or rewind has overtaken is dropped. */
  async #assign(): Promise<void> {
    this.#assigning = true;
    // The consumer may be in the middle of `received`.
    await Promise.resolve();
    while (this.#outdated && this.#partitions && !this.#stopping) {
      const partitions = this.#partitions;
      this.#outdated = false;
      this.#paused.clear();
      try {
        const offsets = await this.#consumer.assigned([...partitions]);
        if (!this.#outdated && !this.#stopping) this.#read(partitions, offsets);
        this.#outage.succeeded();
      } catch (error) {
        this.#outage.failed(error);
        this.#outdated = true;
        await sleep(RETRY_DELAY_MS);
      }
    }
    this.#assigning = false;
  }

  #read(partitions: number[], offsets: Map<number, number>): void {
    const starts = partitions.map((partition): [number, ReadingStart] => {
      const offset = offsets.get(partition);
      if (offset === undefined) throw new Error(`The consumer gave no offset for partition ${partition}`);
      return [partition, { offset, timeBefore: this.#consumer.timeBefore?.(partition) }];
    });
    const receiver: Pick<LogConsumer, 'received' | 'failed'> = {
      received: (partition, records) => this.#consumer.received(partition, records),
      failed: (error) => this.#fail(error),
    };
    this.#reader = new Reader(this.#cluster, new Map(starts), this.#paused, receiver, this.#logger);
  }

  #fail(error: Error): void {
    if (this.#stopping) return;
    void this.stop();
    this.#consumer.failed(error);
  }
}
