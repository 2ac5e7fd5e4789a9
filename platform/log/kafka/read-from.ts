import { StartupError } from '../../startup-error.ts';
import type { PartitionRecords } from '../log.ts';
import type { Client } from './client.ts';
import { committedRecords } from './committed-records.ts';
import { LOG_END, LOG_START, offsetsAt } from './offsets.ts';
import { FETCH_BYTES, FETCH_TIMEOUT_MS, READ_COMMITTED } from './reader.ts';

function fetchAt(client: Client, partition: number, offset: number) {
  return client.retry(FETCH_TIMEOUT_MS, async (connection) => {
    const partitions = [{ partition, fetchOffset: String(offset), maxBytes: FETCH_BYTES }];
    const request = {
      topics: [{ topic: connection.topic, partitions }],
      isolationLevel: READ_COMMITTED,
      maxBytes: FETCH_BYTES,
      maxWaitTime: 1000,
    };
    const [fetching] = await connection.perLeader([partition], async (leader) => (await leader).fetch(request));
    const fetched = (await fetching)?.responses[0]?.partitions[0];
    const last = fetched?.messages.at(-1);
    if (!fetched || !last) throw new Error(`Kafka gave nothing at offset ${offset} of partition ${partition}.`);
    return { records: committedRecords(fetched, offset), nextOffset: Number(last.offset) + 1 };
  });
}

/** Up to where each partition ends now. It joins no group, so the nodes that consume notice nothing. */
export async function* readFrom(client: Client, offsets: readonly number[]): AsyncGenerator<PartitionRecords> {
  const starts = await client.retry(FETCH_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_START));
  const ends = await client.retry(FETCH_TIMEOUT_MS, (connection) => offsetsAt(connection, LOG_END));
  for (const [partition, first] of offsets.entries()) {
    const [start = 0, end = 0] = [starts[partition], ends[partition]];
    if (first < start || first > end) {
      throw new StartupError(
        `Partition ${partition} of the Kafka topic runs from ${start} to ${end}, but the database is at offset ${first}.`,
        'Point KAFKA_TOPIC and DATABASE_URL at a topic and a database that belong together, or are both new.',
      );
    }
    for (let offset = first; offset < end; ) {
      const { records, nextOffset } = await fetchAt(client, partition, offset);
      yield { partition, records };
      offset = nextOffset;
    }
  }
}
