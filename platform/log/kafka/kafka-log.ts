import type { Logger } from '../../telemetry/logger.ts';
import type { Log, Subscription } from '../log.ts';
import { append } from './append.ts';
import type { KafkaError } from './broker.ts';
import { Client } from './client.ts';
import type { Cluster } from './connection.ts';
import type { KafkaSettings } from './kafka-settings.ts';
import { backlog, LOG_END, offsetsAt, offsetsSince, trim } from './offsets.ts';
import { openFailure } from './open-failure.ts';
import { readFrom } from './read-from.ts';
import { KafkaSubscription } from './subscription.ts';
import { checkTopic, createTopic, topicExists } from './topic.ts';

/** Long enough to get past one silent broker in the list. */
const REACH_TIMEOUT_MS = 5000;
/** A new cluster has to create its offsets topic as well. */
const PREPARE_TIMEOUT_MS = 10_000;
const BACKLOG_TIMEOUT_MS = 2000;
const TRIM_TIMEOUT_MS = 10_000;

export interface KafkaLog extends Log {
  /** By partition, the offset of the first record that it still has from this time on, or else its end. */
  offsetsSince(time: number): Promise<number[]>;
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
    consume(consumer) {
      const subscription = new KafkaSubscription(cluster, consumer, logger);
      subscriptions.push(subscription);
      return subscription;
    },
    ends: () => admin.retry(BACKLOG_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_END)),
    offsetsSince: (time) => admin.retry(TRIM_TIMEOUT_MS, (connection) => offsetsSince(connection, time)),
    readFrom: (offsets) => readFrom(admin, offsets),
    backlog: () => admin.retry(BACKLOG_TIMEOUT_MS, (connection) => backlog(connection, partitionCount)),
    trim: (appliedOffsets) => admin.retry(TRIM_TIMEOUT_MS, (connection) => trim(connection, appliedOffsets)),
    async close() {
      producer.close();
      admin.close();
      await Promise.all(subscriptions.map((subscription) => subscription.stop()));
    },
  };
}
