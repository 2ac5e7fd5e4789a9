// A partition that has lost its end gives the same offsets to new records, which a reader further on would skip.
// So a reader goes on only once it has seen again the last record that it read.
import { StartupError } from '../../startup-error.ts';
import type { FetchedPartition } from './broker.ts';

export interface Landmark {
  offset: number;
  timestamp: number;
}

export function isLandmarkGone({ offset, timestamp }: Landmark, { messages }: FetchedPartition): boolean {
  const found = messages.find((message) => Number(message.offset) >= offset);
  return found !== undefined && Number(found.timestamp) !== timestamp;
}

export const refilledError = (partition: number, nextOffset: number) =>
  new StartupError(
    `Kafka lost the end of partition ${partition}, and has put new records below offset ${nextOffset}, which Hubbub had reached.`,
    'Stop every node and run `hubbub adopt-log`, which goes back to read them.',
  );
