import type { Logger } from '../../telemetry/logger.ts';
import type { Log, Subscription } from '../log.ts';
import { append } from './append.ts';
import type { KafkaError } from './broker.ts';
import { Client } from './client.ts';
import type { Cluster } from './connection.ts';
import type { KafkaSettings } from './kafka-settings.ts';
import { backlog, LOG_END, offsetsAt, offsetsSince } from './offsets.ts';
import { openFailure } from './open-failure.ts';
import { hasRecordsFrom, isRefilled, readFrom } from './read-from.ts';
import { KafkaSubscription } from './subscription.ts';
import { checkBroker, checkTopic, createTopic, topicExists } from './topic.ts';
import { trim } from './trim.ts';

/** Long enough to get past one silent broker in the list. */
const REACH_TIMEOUT_MS = 5000;
/** A new cluster has to create its offsets topic as well. */
const PREPARE_TIMEOUT_MS = 10_000;
const BACKLOG_TIMEOUT_MS = 2000;
const TRIM_TIMEOUT_MS = 10_000;

export interface KafkaLog extends Log {
  /** By partition, the offset of the first record that it still has from this time on, or else its end. */
  offsetsSince(time: number): Promise<number[]>;
  /** Whether another record has taken the place of the one before this offset, which had that timestamp. */
  isRefilled(partition: number, offset: number, timestamp: number): Promise<boolean>;
}

/** Creates the topic if it is missing, and resolves once every leader and the group's coordinator have answered. */
export async function openKafkaLog(settings: KafkaSettings, logger: Logger): Promise<KafkaLog> {
  const { topic, partitionCount } = settings;
  const cluster: Cluster = { settings, seeds: settings.brokers };
  // A broker answers a socket's requests in turn, so appends get sockets of their own.
  const producer = new Client(cluster);
  const admin = new Client(cluster);
  const subscriptions: Subscription[] = [];

  try {
    await admin.retry(REACH_TIMEOUT_MS, checkBroker);
    if (!(await admin.retry(REACH_TIMEOUT_MS, topicExists))) {
      await admin.retry(PREPARE_TIMEOUT_MS, (connection) => createTopic(connection, partitionCount));
    }
    await admin.retry(PREPARE_TIMEOUT_MS, async (connection) => {
      await checkTopic(connection, partitionCount);
      await backlog(connection, partitionCount);
    });
  } catch (error) {
    admin.close();
    throw openFailure(error as KafkaError, settings);
  }

  return {
    identity: `kafka:${cluster.id}/${topic}/${cluster.topicId}`,
    partitionCount,
    append: (records) => append(producer, partitionCount, records),
    consume(consumer, membership) {
      const subscription = new KafkaSubscription(cluster, consumer, logger, membership);
      subscriptions.push(subscription);
      return subscription;
    },
    ends: () => admin.retry(BACKLOG_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_END)),
    offsetsSince: (time) => admin.retry(TRIM_TIMEOUT_MS, (connection) => offsetsSince(connection, time)),
    hasRecordsFrom: (partition, offset) =>
      admin.retry(BACKLOG_TIMEOUT_MS, (connection) => hasRecordsFrom(connection, partition, offset)),
    isRefilled: (...position) => isRefilled(admin, ...position),
    async *readFrom(offsets, _, timesBefore) {
      // Its own sockets, since a fetch may wait and a refusal closes them.
      const client = new Client(cluster);
      try {
        yield* readFrom(client, offsets, timesBefore);
      } finally {
        client.close();
      }
    },
    backlog: () => admin.retry(BACKLOG_TIMEOUT_MS, (connection) => backlog(connection, partitionCount)),
    trim: (offsets, now) => admin.retry(TRIM_TIMEOUT_MS, (connection) => trim(connection, offsets, now)),
    async close() {
      producer.close();
      admin.close();
      await Promise.all(subscriptions.map((subscription) => subscription.stop()));
    },
  };
}
