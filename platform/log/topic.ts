// The topics that consumers read and sinks write. They are other people's, unlike the log.

export const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;

export interface TopicRecord {
  offset: number;
  timestamp: number;
  key: Buffer | null;
  value: Buffer | null;
  /** A header that is repeated has a list. */
  headers: Record<string, Buffer | null | (Buffer | null)[]>;
}

export interface FetchedRecords {
  partition: number;
  /** Committed ones only. */
  records: TopicRecord[];
  /** Past the last record if markers, aborted records or compacted ones follow it. */
  nextOffset: number;
  endOffset: number;
}

export interface OutgoingRecord {
  key: string;
  value: Buffer;
  headers: Record<string, string>;
}

/** A topic as it was when it was opened. After any error, open it again. */
export interface Topic {
  /** A topic that is created again has another. */
  readonly id: string;
  /** By partition: its first offset, and the one that its next record will get. */
  readonly starts: number[];
  readonly ends: number[];
  /** Takes the next offset by partition. Waits up to `waitMs` while there are no records. */
  fetch(offsets: ReadonlyMap<number, number>, waitMs: number): Promise<FetchedRecords[]>;
  /** Records with one key keep their order. After a rejection any of them may still appear. */
  append(records: readonly OutgoingRecord[]): Promise<void>;
  close(): void;
}

export interface Brokers {
  /** Undefined if there is no such topic. With a count, a missing one is created with that many partitions. */
  open(topic: string, partitionsIfMissing?: number): Promise<Topic | undefined>;
}

/** The topic will not take one of these records, however often it is asked. */
export class RecordsRefused extends Error {
  override name = 'RecordsRefused';
}
