// A consumer in a process of its own, which a test can freeze. It reports each assignment to its parent.
import { openKafkaLog } from '../../platform/log/kafka/kafka-log.ts';
import { readKafkaSettings } from '../../platform/log/kafka/kafka-settings.ts';
import { createLogger } from '../../platform/telemetry/logger.ts';

const log = await openKafkaLog({ ...readKafkaSettings(process.env), partitionCount: 4 }, createLogger('silent'));
process.on('disconnect', () => void log.close());
log.consume({
  async assigned(partitions) {
    process.send(partitions);
    return new Map(partitions.map((partition) => [partition, 0]));
  },
  received() {},
  failed(error) {
    throw error;
  },
});
