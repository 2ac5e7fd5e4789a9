// Reads that join no group, so the nodes that consume notice nothing.
import { StartupError } from '../../startup-error.ts';
import type { PartitionRecords } from '../log.ts';
import type { FetchedPartition } from './broker.ts';
import type { Client } from './client.ts';
import { committedRecords } from './committed-records.ts';
import type { Connection } from './connection.ts';
import { isLandmarkGone, refilledError } from './landmark.ts';
import { LOG_END, LOG_START, offsetsAt } from './offsets.ts';
import { FETCH_BYTES, FETCH_TIMEOUT_MS, READ_COMMITTED } from './reader.ts';

/** Kafka always sends the first batch whole. */
const ONE_BATCH = 1;
const OPEN_TRANSACTION_PATIENCE_MS = 5000;

async function fetchAt(connection: Connection, partition: number, offset: number, maxBytes: number, maxWaitTime = 0) {
  const partitions = [{ partition, fetchOffset: String(offset), maxBytes }];
  const request = {
    topics: [{ topic: connection.topic, partitions }],
    isolationLevel: READ_COMMITTED,
    maxBytes,
    maxWaitTime,
  };
  const [fetching] = await connection.perLeader([partition], async (leader) => (await leader).fetch(request));
  return (await fetching)?.responses[0]?.partitions[0] as FetchedPartition;
}

/** Whatever lies behind another producer's open transaction counts as a record. */
export async function hasRecordsFrom(connection: Connection, partition: number, first: number): Promise<boolean> {
  for (let offset = first; ; ) {
    const fetched = await fetchAt(connection, partition, offset, ONE_BATCH);
    const last = fetched.messages.at(-1);
    if (!last) return offset < Number(fetched.highWatermark);
    if (committedRecords(fetched, offset).length > 0) return true;
    offset = Number(last.offset) + 1;
  }
}

/** Whether the record before this offset, which had that timestamp, has been replaced by another. */
export function isRefilled(client: Client, partition: number, offset: number, timestamp: number): Promise<boolean> {
  return client.retry(FETCH_TIMEOUT_MS, async (connection) => {
    const landmark = { offset: offset - 1, timestamp };
    if (landmark.offset < ((await offsetsAt(connection, LOG_START))[partition] ?? 0)) return false;
    return isLandmarkGone(landmark, await fetchAt(connection, partition, landmark.offset, ONE_BATCH));
  });
}

function fetchWaiting(client: Client, partition: number, offset: number) {
  return client.retry(FETCH_TIMEOUT_MS, async (connection) => {
    const fetched = await fetchAt(connection, partition, offset, FETCH_BYTES, OPEN_TRANSACTION_PATIENCE_MS);
    const last = fetched.messages.at(-1);
    if (last) return { records: committedRecords(fetched, offset), nextOffset: Number(last.offset) + 1 };
    throw new StartupError(
      `Another producer holds a transaction open in partition ${partition} of ${connection.topic}, so the events behind it cannot be read.`,
      'Let that producer commit or abort, and try again.',
    );
  });
}

/** Up to where each partition ends now. */
export async function* readFrom(
  client: Client,
  offsets: readonly number[],
  timesBefore: readonly (number | null)[] = [],
): AsyncGenerator<PartitionRecords> {
  const starts = await client.retry(FETCH_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_START));
  const ends = await client.retry(FETCH_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_END));
  for (const [partition, first] of offsets.entries()) {
    const [start = 0, end = 0, timeBefore] = [starts[partition], ends[partition], timesBefore[partition]];
    if (first < start || first > end) {
      throw new StartupError(
        `Partition ${partition} of the Kafka topic runs from ${start} to ${end}, but the database is at offset ${first}.`,
        'Point KAFKA_TOPIC and DATABASE_URL at a topic and a database that belong together, or are both new.',
      );
    }
    if (timeBefore && (await isRefilled(client, partition, first, timeBefore))) throw refilledError(partition, first);
    for (let offset = first; offset < end; ) {
      const { records, nextOffset } = await fetchWaiting(client, partition, offset);
      yield { partition, records };
      offset = nextOffset;
    }
  }
}
