import type { LogRecord } from '../log.ts';
import type { FetchedPartition } from './broker.ts';

const EMPTY = Buffer.alloc(0);
/** Of a record without a value, which Hubbub sends only to make the broker begin a new segment. */
export const FILLER_KEY = 'hubbub.filler';

/** The messages from `fromOffset` on, without transaction markers and those of aborted transactions. */
export function committedMessages({ messages, abortedTransactions }: FetchedPartition, fromOffset: number) {
  // Kafka lists them in the order in which they ended. The one that began first goes last, to be popped.
  const upcoming = abortedTransactions.toSorted((one, other) => Number(other.firstOffset) - Number(one.firstOffset));
  const abortingProducers = new Set<string | undefined>();
  return messages.filter((message) => {
    const offset = Number(message.offset);
    const { producerId, inTransaction } = message.batchContext;
    while (Number(upcoming.at(-1)?.firstOffset ?? Infinity) <= offset)
      abortingProducers.add(upcoming.pop()?.producerId);
    if (message.isControlRecord) abortingProducers.delete(producerId);
    return !message.isControlRecord && offset >= fromOffset && !(inTransaction && abortingProducers.has(producerId));
  });
}

/** The log's records among them, which fillers are not. */
export function committedRecords(fetched: FetchedPartition, fromOffset: number): LogRecord[] {
  return committedMessages(fetched, fromOffset)
    .filter(({ key, value }) => value !== null || String(key) !== FILLER_KEY)
    .map(({ offset, value, timestamp }) => ({
      offset: Number(offset),
      value: value ?? EMPTY,
      timestamp: Number(timestamp),
    }));
}
