import { randomUUID } from 'node:crypto';
import kafkajs from 'kafkajs';
import { onTestFinished } from 'vitest';
import { deleteTopics } from '../../loadtest/lab/services.ts';
import { openKafkaLog } from '../../platform/log/kafka/kafka-log.ts';
import { readKafkaSettings } from '../../platform/log/kafka/kafka-settings.ts';
import { createLogger } from '../../platform/telemetry/logger.ts';
import { services } from './services.ts';

export const newTopicName = () => `test.${randomUUID()}`;

/** A stock kafkajs client, to stand for an operator or another producer. */
export function stockClient(brokers = services.kafkaBrokers) {
  const retry = { retries: 20, initialRetryTime: 100, maxRetryTime: 500 };
  return new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING, retry });
}

export async function withAdmin(use, brokers = services.kafkaBrokers) {
  const admin = stockClient(brokers).admin();
  await admin.connect();
  try {
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Removes from the shared broker those of these topics that exist. */
export { deleteTopics };

export function openLog(env, partitionCount = 4) {
  const settings = readKafkaSettings({ KAFKA_BROKERS: services.kafkaBrokers, KAFKA_TOPIC: newTopicName(), ...env });
  return openKafkaLog({ ...settings, partitionCount }, createLogger(process.env.TEST_LOG_LEVEL ?? 'silent'));
}

/** A log that is closed when the test ends. */
export async function testLog(env, partitionCount) {
  const log = await openLog(env, partitionCount);
  onTestFinished(() => log.close());
  return log;
}

/** Consumes like a processor. `offsets` stands for the database, and may be shared by several nodes. */
export function runNode(log, { offsets = new Map(), applies = true, timeBefore, membership } = {}) {
  const seen = { assignments: [], records: [], failures: [] };
  const subscription = log.consume(
    {
      async assigned(partitions) {
        seen.assignments.push(partitions);
        return new Map(partitions.map((partition) => [partition, offsets.get(partition) ?? 0]));
      },
      timeBefore,
      received(partition, records) {
        for (const { value, ...place } of records) seen.records.push({ partition, ...place, text: String(value) });
        if (!applies) return;
        offsets.set(partition, records.at(-1).offset + 1);
        subscription.applied(partition, offsets.get(partition));
      },
      failed: (error) => seen.failures.push(error),
    },
    membership,
  );
  const texts = (partition) =>
    seen.records.filter((one) => partition === undefined || one.partition === partition).map(({ text }) => text);
  return { ...seen, subscription, texts };
}
