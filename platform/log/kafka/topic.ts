import kafkajs from 'kafkajs';
import { StartupError } from '../../startup-error.ts';
import type { KafkaError } from './broker.ts';
import type { Connection } from './connection.ts';

interface Rule {
  value: string;
  /** Which other values an existing topic may have. */
  allows?: (value: string) => boolean;
  otherwise: string;
}

const EXPIRES = 'Kafka would delete events that have not been applied';
const RULES: Record<string, Rule> = {
  'retention.ms': { value: '-1', otherwise: EXPIRES },
  'retention.bytes': { value: '-1', otherwise: EXPIRES },
  'cleanup.policy': { value: 'delete', otherwise: "Kafka would compact away all but each actor's last event" },
  'unclean.leader.election.enable': { value: 'false', otherwise: 'a change of leader could lose accepted events' },
  'max.message.bytes': {
    value: '1048588',
    allows: (value) => Number(value) >= 1_000_000,
    otherwise: 'Kafka would refuse a full batch',
  },
  // The broker then converts whatever another producer sends.
  'compression.type': {
    value: 'lz4',
    allows: (value) => ['producer', 'gzip', 'uncompressed'].includes(value),
    otherwise: 'Hubbub could not decompress its own events',
  },
};

export async function topicExists(connection: Connection): Promise<boolean> {
  try {
    await connection.leaders();
    return true;
  } catch (error) {
    if ((error as KafkaError).type === 'UNKNOWN_TOPIC_OR_PARTITION') return false;
    throw error;
  }
}

/** With as many replicas as the cluster can hold, up to three. Another node may be creating it at the same time. */
export async function createTopic(connection: Connection, numPartitions: number): Promise<void> {
  const { topic } = connection;
  await connection.askAnyBroker(async (broker) => {
    // The controller decides what fits, since it also counts brokers that are down for the moment.
    for (let replicationFactor = 3; ; replicationFactor--) {
      const configEntries = [
        ...Object.entries(RULES).map(([name, { value }]) => ({ name, value })),
        { name: 'min.insync.replicas', value: replicationFactor === 3 ? '2' : '1' },
        // Trimming goes by age, which must not depend on a producer's clock.
        { name: 'message.timestamp.type', value: 'LogAppendTime' },
      ];
      try {
        await broker.createTopics({ topics: [{ topic, numPartitions, replicationFactor, configEntries }] });
        return;
      } catch (error) {
        const [cause] = (error as KafkaError).errors ?? [];
        if (cause?.type === 'TOPIC_ALREADY_EXISTS') return;
        if (cause?.type === 'INVALID_REPLICATION_FACTOR' && replicationFactor > 1) continue;
        if (!/^INVALID_|POLICY_VIOLATION|AUTHORIZATION_FAILED/.test(cause?.type ?? '')) throw cause ?? error;
        throw new StartupError(
          `Kafka refused to create the topic ${topic} (KAFKA_TOPIC): ${cause?.type}.`,
          `Create it with ${numPartitions} partitions and the settings in docs/kafka.md.`,
          { cause },
        );
      }
    }
  });
}

export async function checkTopic(connection: Connection, partitionCount: number): Promise<void> {
  const { topic } = connection;
  const found = (await connection.leaders()).length;
  if (found !== partitionCount) {
    throw new StartupError(
      `The Kafka topic ${topic} has ${found} partitions, but Hubbub expects ${partitionCount}, so actors' events would be split up.`,
      `Set KAFKA_TOPIC to a topic with ${partitionCount} partitions, or to a new name.`,
    );
  }
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic, configNames: Object.keys(RULES) }];
  const described = await connection.askAnyBroker((broker) => broker.describeConfigs({ resources }));
  const faults = (described.resources[0]?.configEntries ?? []).flatMap(({ configName, configValue }) => {
    const rule = RULES[configName];
    if (!rule || configValue === rule.value || rule.allows?.(configValue)) return [];
    return [{ problem: `${configName}=${configValue}, so ${rule.otherwise}`, fix: `${configName}=${rule.value}` }];
  });
  if (faults.length > 0) {
    throw new StartupError(
      `The Kafka topic ${topic} has ${faults.map(({ problem }) => problem).join('; and ')}.`,
      `Run kafka-configs.sh --bootstrap-server BROKER --alter --topic ${topic} --add-config ${faults.map(({ fix }) => fix).join(',')}`,
    );
  }
}
