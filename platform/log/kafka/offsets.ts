import type { PartitionOffset } from './broker.ts';
import type { Connection } from './connection.ts';

// The protocol's stand-ins for a time, and its answer when there is no such offset.
export const LOG_END = -1;
export const LOG_START = -2;
export const NONE = -1;
/** Otherwise the log would seem to end at another producer's open transaction, before events that were accepted. */
const READ_UNCOMMITTED = 0;

const allPartitions = async (connection: Connection) => [...(await connection.leaders()).keys()];

function byPartition(responses: { partitions: PartitionOffset[] }[]): number[] {
  const offsets: number[] = [];
  for (const { partition, offset } of responses.flatMap(({ partitions }) => partitions)) {
    offsets[partition] = Number(offset);
  }
  return offsets;
}

/** By partition, the first offset written at this time or later. */
export async function offsetsAt(connection: Connection, timestamp: number): Promise<number[]> {
  const requests = await connection.perLeader(await allPartitions(connection), async (leader, led) => {
    const partitions = led.map((partition) => ({ partition, timestamp }));
    const request = { isolationLevel: READ_UNCOMMITTED, topics: [{ topic: connection.topic, partitions }] };
    return (await (await leader).listOffsets(request)).responses;
  });
  return byPartition((await Promise.all(requests)).flat());
}

export async function offsetsSince(connection: Connection, time: number): Promise<number[]> {
  const ends = await offsetsAt(connection, LOG_END);
  return (await offsetsAt(connection, time)).map((offset, at) => (offset === NONE ? (ends[at] ?? 0) : offset));
}

export async function backlog(connection: Connection, partitionCount: number): Promise<number[]> {
  const { topic } = connection;
  const partitions = Array.from({ length: partitionCount }, (_, partition) => ({ partition }));
  const coordinator = await connection.coordinator();
  const { responses } = await coordinator.offsetFetch({ groupId: topic, topics: [{ topic, partitions }] });
  const committed = byPartition(responses);
  const starts = committed.includes(NONE) ? await offsetsAt(connection, LOG_START) : [];
  const ends = await offsetsAt(connection, LOG_END);
  return committed.map((offset, at) => Math.max(0, (ends[at] ?? 0) - Math.max(offset, starts[at] ?? 0)));
}
