import kafkajs from 'kafkajs';
import { StartupError } from '../../startup-error.ts';
import type { KafkaError } from './broker.ts';
import type { Connection } from './connection.ts';
import { ALTER_CONFIGS, DELETE_RECORDS, METADATA } from './newer-requests.ts';
import { rulesFor, type TopicConfig } from './topic-settings.ts';

const { READ, WRITE, DELETE, DESCRIBE_CONFIGS } = kafkajs.AclOperationTypes;
const NEEDED_RIGHTS = { Read: READ, Write: WRITE, Delete: DELETE, DescribeConfigs: DESCRIBE_CONFIGS };
const isRefusal = (error?: KafkaError) => /^INVALID_|POLICY_VIOLATION|AUTHORIZATION_FAILED/.test(error?.type ?? '');

/** A broker just hangs up on a request that it does not know, which would look like a mistake about TLS. */
export async function checkBroker(connection: Connection): Promise<void> {
  const versions = await connection.askAnyBroker(async (broker) => broker.versions);
  for (const { apiKey, apiVersion, apiName } of [METADATA, DELETE_RECORDS]) {
    if ((versions[apiKey]?.maxVersion ?? -1) >= apiVersion) continue;
    throw new StartupError(
      `The broker at KAFKA_BROKERS does not offer ${apiName} version ${apiVersion}, which Hubbub needs.`,
      'Use Apache Kafka 3.3 or later, or a service that has its whole protocol.',
    );
  }
}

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
export async function createTopic(connection: Connection, numPartitions: number, { isLog = true } = {}): Promise<void> {
  const { topic } = connection;
  await connection.askAnyBroker(async (broker) => {
    // The controller decides what fits, since it also counts brokers that are down for the moment.
    for (let replicationFactor = 3; ; replicationFactor--) {
      const configEntries = [
        ...Object.entries(isLog ? rulesFor(replicationFactor) : {}).map(([name, { value }]) => ({ name, value })),
        ...(replicationFactor < 3 ? [{ name: 'min.insync.replicas', value: '1' }] : []),
      ];
      try {
        await broker.createTopics({ topics: [{ topic, numPartitions, replicationFactor, configEntries }] });
        return;
      } catch (error) {
        const [cause] = (error as KafkaError).errors ?? [];
        if (cause?.type === 'TOPIC_ALREADY_EXISTS') return;
        if (cause?.type === 'INVALID_REPLICATION_FACTOR' && replicationFactor > 1) continue;
        if (!isRefusal(cause)) throw cause ?? error;
        throw new StartupError(
          `Kafka refused to create the topic ${topic}${isLog ? ' (KAFKA_TOPIC)' : ''}: ${cause?.type}.`,
          isLog ? `Create it with ${numPartitions} partitions and the settings in docs/kafka.md.` : 'Create it.',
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
  const { replicaCount, rights } = await connection.askAnyBroker((broker) => broker.topicFacts(topic));
  checkRights(topic, rights);
  await checkSettings(connection, replicaCount);
}

/** Without Delete, nothing would seem wrong until the first trim, three days later. */
function checkRights(topic: string, rights: number): void {
  const missing = Object.entries(NEEDED_RIGHTS).flatMap(([name, bit]) => (rights & (1 << bit) ? [] : [name]));
  if (rights < 0 || missing.length === 0) return;
  throw new StartupError(
    `Hubbub's Kafka user lacks ${missing.join(' and ')} on the topic ${topic} (KAFKA_TOPIC).`,
    `Run kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:NAME --topic ${topic} ${missing.map((name) => `--operation ${name}`).join(' ')}`,
  );
}

async function checkSettings(connection: Connection, replicaCount: number): Promise<void> {
  const { topic } = connection;
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }];
  const described = await connection.askAnyBroker((broker) => broker.describeConfigs({ resources }));
  const config: TopicConfig = Object.fromEntries(
    described.resources[0]?.configEntries.map(({ configName, configValue }) => [configName, configValue]) ?? [],
  );
  const broken = Object.entries(rulesFor(replicaCount)).filter(([name, { value, allows }]) => {
    const found = config[name] ?? value;
    return found !== value && !allows?.(found, config);
  });
  if (broken.length === 0) return;

  const fixes = broken.map(([name, { value }]): [string, string] => [name, value]);
  if (broken.every(([, rule]) => rule.isCorrected) && (await configure(connection, fixes))) return;
  const problems = broken.map(([name, { otherwise }]) => `${name}=${config[name]}, so ${otherwise}`);
  throw new StartupError(
    `The Kafka topic ${topic} has ${problems.join('; and ')}.`,
    `Run kafka-configs.sh --bootstrap-server BROKER --alter --topic ${topic} --add-config ${fixes.map((fix) => fix.join('=')).join(',')}`,
  );
}

/** Gives whether Kafka allowed it. */
function configure(connection: Connection, settings: [string, string][]): Promise<boolean> {
  return connection.askAnyBroker(async (broker) => {
    if (!broker.versions[ALTER_CONFIGS.apiKey]) return false;
    return broker.configureTopic(connection.topic, settings).then(
      () => true,
      (error) => (isRefusal(error) ? false : Promise.reject(error)),
    );
  });
}
