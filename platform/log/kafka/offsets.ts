import type { PartitionOffset } from './broker.ts';
import type { Connection } from './connection.ts';

const KEPT_MS = 72 * 60 * 60 * 1000;
// The protocol's stand-ins for a time, and its answer when there is no such offset.
export const LOG_END = -1;
export const LOG_START = -2;
const NONE = -1;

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
    return (await (await leader).listOffsets({ topics: [{ topic: connection.topic, partitions }] })).responses;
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

export async function trim(connection: Connection, appliedOffsets: readonly number[]): Promise<void> {
  const firstRecent = await offsetsAt(connection, Date.now() - KEPT_MS);
  const starts = await offsetsAt(connection, LOG_START);
  const cuts = firstRecent.map((recent, at) => Math.min(appliedOffsets[at] ?? 0, recent === NONE ? Infinity : recent));
  const due = [...cuts.keys()].filter((partition) => (cuts[partition] ?? 0) > (starts[partition] ?? 0));
  const requests = await connection.perLeader(due, async (leader, led) => {
    const partitions = led.map((partition) => ({ partition, offset: String(cuts[partition]) }));
    await (await leader).deleteRecords({ topics: [{ topic: connection.topic, partitions }] });
  });
  await Promise.all(requests);
}
