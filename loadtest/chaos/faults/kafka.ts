import kafkajs from 'kafkajs';
import { addressOf, type Cluster } from '../cluster.ts';
import { anyOf } from '../load/workload.ts';
import type { Service } from '../services.ts';
import type { Faults } from '../trial.ts';

export function kafkaFaults({ trial, topic, services: { brokers } }: Cluster): Faults {
  const kafka = new kafkajs.Kafka({
    brokers: brokers.map(addressOf),
    logLevel: kafkajs.logLevel.NOTHING,
    retry: { retries: 0 },
  });

  const askUntil = <Result>(what: string, ask: (admin: kafkajs.Admin) => Promise<Result>) =>
    trial.until(
      what,
      async () => {
        const admin = kafka.admin();
        try {
          await admin.connect();
          return await ask(admin);
        } finally {
          await admin.disconnect();
        }
      },
      500,
    );

  const layoutWhere = (what: string, holds: (partition: kafkajs.PartitionMetadata) => boolean) =>
    askUntil(what, async (admin) => {
      const partitions = (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]?.partitions;
      return partitions?.every(holds) && partitions;
    });

  /** Only from here may a broker go, since losing two copies at once is more than Kafka promises to survive. */
  const inSync = () => layoutWhere('every partition has three replicas in sync', ({ isr }) => isr.length === 3);

  const downLeader = (signal: NodeJS.Signals) => async () => {
    const { leader } = anyOf(await inSync());
    const broker = brokers[leader] as Service;
    await broker.stop(signal);
    await trial.everyPartitionWorks();
    await broker.start();
  };

  return {
    'Kafka leader killed': downLeader('SIGKILL'),
    async 'Kafka leaders moved'() {
      const partitionAssignment = (await inSync()).map(({ partitionId, leader }) => ({
        partition: partitionId,
        replicas: [1, 2, 3].map((step) => (leader + step) % brokers.length),
      }));
      const topics = [{ topic, partitionAssignment }];
      await askUntil('Kafka takes the new order', (admin) =>
        admin.alterPartitionReassignments({ topics }).then(() => true),
      );
      const preferred = new Map(partitionAssignment.map(({ partition, replicas }) => [partition, replicas[0]]));
      await layoutWhere('the leaders have moved', ({ partitionId, leader }) => leader === preferred.get(partitionId));
    },
    'Kafka leader stopped': downLeader('SIGTERM'),
  };
}
