// A consumer in a process of its own, which a test can freeze. It reports each assignment to its parent.
import { openKafkaLog } from '../../platform/log/kafka/kafka-log.ts';
import { readKafkaSettings } from '../../platform/log/kafka/kafka-settings.ts';
import { openRedisTier } from '../../platform/redis/redis-tier.ts';
import { createLogger } from '../../platform/telemetry/logger.ts';

const logger = createLogger('silent');
const { bus } = await openRedisTier(process.env.REDIS_URL, process.env.KAFKA_TOPIC, logger);
const log = await openKafkaLog({ ...readKafkaSettings(process.env), partitionCount: 4 }, logger);
process.on('disconnect', () => void log.close().then(() => process.exit()));
log.consume(
  {
    async assigned(partitions) {
      process.send(partitions);
      return new Map(partitions.map((partition) => [partition, 0]));
    },
    received() {},
    failed(error) {
      throw error;
    },
  },
  { presence: bus },
);
