import type { NewRecord } from '../log.ts';
import type { Client } from './client.ts';
import { LZ4 } from './codecs.ts';

const APPEND_TIMEOUT_MS = 5000;
const ALL_IN_SYNC_REPLICAS = -1;
/** Before compression. Leaves room under the topic's limit for data that LZ4 makes larger. */
const BATCH_BYTES = 900_000;
const RECORD_OVERHEAD_BYTES = 24;

interface Batch {
  messages: NewRecord[];
  bytes: number;
}

function batchesByPartition(records: readonly NewRecord[], partitionCount: number): Map<number, Batch[]> {
  const queues = new Map<number, Batch[]>();
  for (const record of records) {
    const { partition, key, value } = record;
    let queue = queues.get(partition);
    if (!queue) {
      if (!Number.isInteger(partition) || partition < 0 || partition >= partitionCount) {
        throw new RangeError(`The log has no partition ${partition}`);
      }
      queue = [];
      queues.set(partition, queue);
    }
    const bytes = RECORD_OVERHEAD_BYTES + 3 * key.length + value.length;
    let batch = queue.at(-1);
    if (!batch || batch.bytes + bytes > BATCH_BYTES) {
      batch = { messages: [], bytes: 0 };
      queue.push(batch);
    }
    // A Buffer from another thread arrives as a Uint8Array, which kafkajs would store as the text "1,2,3".
    batch.messages.push(Buffer.isBuffer(value) ? record : { partition, key, value: Buffer.from(value) });
    batch.bytes += bytes;
  }
  return queues;
}

/** A batch leaves its queue only when its leader has acknowledged it, and the next is not sent before that. */
export async function append(client: Client, partitionCount: number, records: readonly NewRecord[]): Promise<void> {
  const queues = batchesByPartition(records, partitionCount);
  await client.retry(APPEND_TIMEOUT_MS, async (connection) => {
    while (queues.size > 0) {
      const sends = await connection.perLeader([...queues.keys()], async (leader, led) => {
        const partitions = led.map((partition) => ({
          partition,
          messages: queues.get(partition)?.[0]?.messages ?? [],
        }));
        await (await leader).produce({
          topicData: [{ topic: connection.topic, partitions }],
          acks: ALL_IN_SYNC_REPLICAS,
          compression: LZ4,
          timeout: APPEND_TIMEOUT_MS,
        });
        for (const partition of led) {
          queues.get(partition)?.shift();
          if (queues.get(partition)?.length === 0) queues.delete(partition);
        }
      });
      // One broker's failure must not cut off the others' answers, or their batches would be sent twice.
      await Promise.allSettled(sends);
      await Promise.all(sends);
    }
  });
}
