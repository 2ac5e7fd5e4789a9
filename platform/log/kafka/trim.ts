import { HOUR_MS } from '../../clock.ts';
import { LZ4 } from './codecs.ts';
import { FILLER_KEY } from './committed-records.ts';
import type { Connection } from './connection.ts';
import { LOG_END, LOG_START, NONE, offsetsAt } from './offsets.ts';

const KEPT_MS = 72 * HOUR_MS;

/** The broker deletes only closed segments, and it closes one only when a record comes after `segment.ms`. */
async function closeSegments(connection: Connection, quiet: number[]): Promise<void> {
  const requests = await connection.perLeader(quiet, async (leader, led) => {
    const partitions = led.map((partition) => ({ partition, messages: [{ key: FILLER_KEY, value: null }] }));
    await (await leader).produce({ topicData: [{ topic: connection.topic, partitions }], compression: LZ4 });
  });
  await Promise.all(requests);
}

export async function trim(connection: Connection, appliedOffsets: readonly number[], now: number): Promise<void> {
  const ends = await offsetsAt(connection, LOG_END);
  const firstRecent = await offsetsAt(connection, Math.floor(now) - KEPT_MS);
  const starts = await offsetsAt(connection, LOG_START);
  const cuts = firstRecent.map((recent, at) => Math.min(appliedOffsets[at] ?? 0, recent === NONE ? Infinity : recent));
  const due = [...cuts.keys()].filter((partition) => (cuts[partition] ?? 0) > (starts[partition] ?? 0));
  const requests = await connection.perLeader(due, async (leader, led) => {
    const partitions = led.map((partition) => ({ partition, offset: String(cuts[partition]) }));
    await (await leader).deleteRecords({ topics: [{ topic: connection.topic, partitions }] });
  });
  await Promise.all(requests);
  const isQuiet = (partition: number) => firstRecent[partition] === NONE && (ends[partition] ?? 0) > 0;
  await closeSegments(connection, [...cuts.keys()].filter(isQuiet));
}
