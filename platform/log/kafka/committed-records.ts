import type { LogRecord } from '../log.ts';
import type { FetchedPartition } from './broker.ts';

const EMPTY = Buffer.alloc(0);
/** Of a record without a value, which Hubbub sends only to make the broker begin a new segment. */
export const FILLER_KEY = 'hubbub.filler';

/** The records from `fromOffset` on, without fillers, transaction markers and those of aborted transactions. */
export function committedRecords({ messages, abortedTransactions }: FetchedPartition, fromOffset: number): LogRecord[] {
  // Kafka lists them in the order in which they ended. The one that began first goes last, to be popped.
  const upcoming = abortedTransactions.toSorted((one, other) => Number(other.firstOffset) - Number(one.firstOffset));
  const abortingProducers = new Set<string | undefined>();
  const records: LogRecord[] = [];
  for (const message of messages) {
    const offset = Number(message.offset);
    const { producerId, inTransaction } = message.batchContext;
    while (Number(upcoming.at(-1)?.firstOffset ?? Infinity) <= offset)
      abortingProducers.add(upcoming.pop()?.producerId);
    if (message.isControlRecord) abortingProducers.delete(producerId);
    else if (offset >= fromOffset && !(inTransaction && abortingProducers.has(producerId))) {
      if (message.value === null && String(message.key) === FILLER_KEY) continue;
      records.push({ offset, value: message.value ?? EMPTY, timestamp: Number(message.timestamp) });
    }
  }
  return records;
}
