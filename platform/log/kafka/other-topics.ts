import { partitionOf } from '../../../protocol/partitioner.ts';
import { type Brokers, type FetchedRecords, RecordsRefused, type Topic } from '../topic.ts';
import { append } from './append.ts';
import type { FetchedPartition, KafkaError } from './broker.ts';
import { Client } from './client.ts';
import { committedMessages } from './committed-records.ts';
import type { Cluster } from './connection.ts';
import type { BrokerSettings } from './kafka-settings.ts';
import { LOG_END, LOG_START, offsetsAt } from './offsets.ts';
import { FETCH_TIMEOUT_MS, READ_COMMITTED } from './reader.ts';
import { createTopic, topicExists } from './topic.ts';
import { within } from './within.ts';

const OPEN_TIMEOUT_MS = 5000;
/** From each broker, before decompression. Kafka sends a larger batch whole if it comes first. */
const FETCH_BYTES = 4 * 2 ** 20;
const LEAST_PARTITION_BYTES = 64 * 1024;
const PROBE_EVERY_ROUNDS = 16;

function readFetched(fetched: FetchedPartition, fromOffset: number): FetchedRecords {
  const lastBatch = fetched.messages.at(-1);
  // Compaction can take a batch's last records, and a fetch from their offsets would bring that batch again.
  const { firstOffset = lastBatch?.offset ?? -1, lastOffsetDelta = 0 } = lastBatch?.batchContext ?? {};
  return {
    partition: fetched.partition,
    records: committedMessages(fetched, fromOffset).map(({ offset, timestamp, key, value, headers = {} }) => ({
      offset: Number(offset),
      timestamp: Number(timestamp),
      key,
      value,
      headers,
    })),
    nextOffset: Math.max(fromOffset, Number(firstOffset) + lastOffsetDelta + 1),
    endOffset: Number(fetched.highWatermark),
  };
}

function fetcher(client: Client): Topic['fetch'] {
  let round = 0;
  return (offsets, maxWaitTime) =>
    client.attempt(async (connection) => {
      round++;
      const fetches = await connection.perLeader([...offsets.keys()], async (leader, led) => {
        const maxBytes = Math.max(LEAST_PARTITION_BYTES, Math.floor(FETCH_BYTES / led.length));
        // Each takes its turn at the front, where its next batch is sent whatever its size.
        const partitions = [...led.slice(round % led.length), ...led.slice(0, round % led.length)].map((partition) => ({
          partition,
          fetchOffset: String(offsets.get(partition)),
          maxBytes,
        }));
        const topics = [{ topic: connection.topic, partitions }];
        const broker = await leader;
        const { responses } = await broker.fetch({
          topics,
          isolationLevel: READ_COMMITTED,
          maxBytes: FETCH_BYTES,
          maxWaitTime,
        });
        const answers = responses.flatMap((response) => response.partitions);
        const read = answers.map((fetched) => readFetched(fetched, offsets.get(fetched.partition) as number));
        // A partition can also come back empty because the others have filled the answer. Then it is left for later.
        if (answers.some(({ messages }) => messages.length > 0) && round % PROBE_EVERY_ROUNDS !== 0) return read;
        for (const [index, one] of read.entries()) {
          const { messages, lastStableOffset } = answers[index] as FetchedPartition;
          if (messages.length === 0 && one.nextOffset < Number(lastStableOffset))
            one.nextOffset = await broker.passEmptyBatch(connection.topic, one.partition, one.nextOffset);
        }
        return read;
      });
      return (await within(FETCH_TIMEOUT_MS, Promise.all(fetches))).flat();
    });
}

async function open(cluster: Cluster, client: Client, partitionsIfMissing?: number): Promise<Topic | undefined> {
  if (!(await client.retry(OPEN_TIMEOUT_MS, topicExists))) {
    if (!partitionsIfMissing) return undefined;
    await client.retry(OPEN_TIMEOUT_MS, (connection) => createTopic(connection, partitionsIfMissing, { isLog: false }));
  }
  const [starts, ends] = await client.retry(OPEN_TIMEOUT_MS, async (connection) => [
    await offsetsAt(connection, LOG_START),
    await offsetsAt(connection, LOG_END),
  ]);
  return {
    id: `kafka:${cluster.id}/${cluster.settings.topic}/${cluster.topicId}`,
    starts,
    ends,
    fetch: fetcher(client),
    async append(records) {
      const placed = records.map((record) => ({ ...record, partition: partitionOf(record.key, ends.length) }));
      await append(client, ends.length, placed).catch((cause: KafkaError) => {
        throw /TOO_LARGE|INVALID_RECORD/.test(cause.type ?? '') ? new RecordsRefused(cause.message, { cause }) : cause;
      });
    },
    close: () => client.close(),
  };
}

export function kafkaBrokers(settings: BrokerSettings): Brokers {
  return {
    async open(topic, partitionsIfMissing) {
      const cluster: Cluster = { settings: { ...settings, topic, partitionCount: 0 }, seeds: settings.brokers };
      const client = new Client(cluster);
      let opened: Topic | undefined;
      try {
        opened = await open(cluster, client, partitionsIfMissing);
        return opened;
      } finally {
        if (!opened) client.close();
      }
    },
  };
}
