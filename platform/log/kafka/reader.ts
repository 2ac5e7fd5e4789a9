import { StartupError } from '../../startup-error.ts';
import type { Logger } from '../../telemetry/logger.ts';
import { OutageLog } from '../../telemetry/outage-log.ts';
import type { LogConsumer } from '../log.ts';
import type { Broker, FetchedPartition, KafkaError, PartitionOffset } from './broker.ts';
import { Client } from './client.ts';
import { committedRecords } from './committed-records.ts';
import type { Cluster, Connection } from './connection.ts';
import { isLandmarkGone, type Landmark, refilledError } from './landmark.ts';
import { LOG_END, LOG_START, offsetsAt } from './offsets.ts';
import { within } from './within.ts';

/** A poll is answered as soon as there is a record, so a long one costs no latency. */
const POLL_MS = 1000;
/** A poll cannot be interrupted, so it is kept short while a partition is paused or its end is not known. */
const PAUSED_POLL_MS = 20;
/** A healthy broker has answered a later poll by then. */
const END_KNOWN_FOR_MS = 3 * POLL_MS;
export const FETCH_TIMEOUT_MS = 10_000;
const RETRY_DELAY_MS = 200;
// A response is decoded in one go on the main thread. Kafka sends a larger batch whole when its turn comes.
const PARTITION_FETCH_BYTES = 256 * 1024;
export const FETCH_BYTES = 1024 * 1024;
export const READ_COMMITTED = 1;

interface Cursor {
  /** The next offset to fetch. Past `delivered` when markers or aborted records came last. */
  fetched: number;
  delivered: number;
  applied: number;
  /** The record just before `fetched`. */
  landmark: Landmark | undefined;
  /** Kafka may have lost records since the last fetch. */
  mustSeeLandmark: boolean;
  /** When the latest fetch was sent, and whether it reached the partition's end. */
  end?: { askedAt: number; isReached: boolean };
}

export interface ReadingStart {
  offset: number;
  /** The timestamp of the record before that offset. */
  timeBefore: number | undefined;
}

const fetchOffsetOf = ({ fetched, landmark, mustSeeLandmark }: Cursor) =>
  mustSeeLandmark && landmark ? landmark.offset : fetched;

type Receiver = Pick<LogConsumer, 'received' | 'failed'>;

/** Reads one assignment, with a poll for each leading broker, until it is stopped. */
export class Reader {
  readonly #client: Client;
  readonly #cursors = new Map<number, Cursor>();
  readonly #paused: ReadonlySet<number>;
  readonly #receiver: Receiver;
  readonly #outage: OutageLog;
  /** Partitions that have not been fetched since the last error. */
  #unheard = new Set<number>();

  constructor(
    cluster: Cluster,
    starts: ReadonlyMap<number, ReadingStart>,
    paused: ReadonlySet<number>,
    receiver: Receiver,
    logger: Logger,
  ) {
    this.#client = new Client(cluster);
    this.#paused = paused;
    this.#receiver = receiver;
    this.#outage = new OutageLog(logger, 'read from Kafka');
    for (const [partition, { offset, timeBefore }] of starts) {
      const landmark = timeBefore === undefined ? undefined : { offset: offset - 1, timestamp: timeBefore };
      const cursor = { fetched: offset, delivered: offset, applied: offset, landmark, mustSeeLandmark: true };
      this.#cursors.set(partition, cursor);
    }
    if (starts.size > 0) void this.#run();
  }

  applied(partition: number, nextOffset: number): void {
    const cursor = this.#cursors.get(partition);
    if (cursor) cursor.applied = Math.max(cursor.applied, nextOffset);
  }

  hasUnread(partition: number): boolean {
    const end = this.#cursors.get(partition)?.end;
    return !end?.isReached || performance.now() - end.askedAt > END_KNOWN_FOR_MS;
  }

  forgetEnd(partition: number): void {
    const cursor = this.#cursors.get(partition);
    if (cursor) cursor.end = undefined;
  }

  /** Offsets that were skipped need no applying, and must not count as backlog for ever. */
  progress(): PartitionOffset[] {
    return [...this.#cursors].map(([partition, { fetched, delivered, applied }]) => ({
      partition,
      offset: String(applied >= delivered ? Math.max(applied, fetched) : applied),
    }));
  }

  stop(): void {
    this.#client.close();
  }

  async #run(): Promise<void> {
    const client = this.#client;
    while (!client.closed) {
      try {
        await client.attempt((connection) => this.#read(connection));
      } catch (error) {
        if (client.closed) return;
        if (error instanceof StartupError) return this.#receiver.failed(error);
        this.#outage.failed(error);
      }
    }
  }

  async #read(connection: Connection): Promise<void> {
    try {
      const poll = (leader: Promise<Broker>, led: number[]) => this.#poll(connection, leader, led);
      await Promise.all(await connection.perLeader([...this.#cursors.keys()], poll));
    } catch (error) {
      for (const partition of this.#cursors.keys()) this.forgetEnd(partition);
      this.#unheard = new Set([...this.#cursors.keys()].filter((partition) => !this.#paused.has(partition)));
      // The other brokers' polls go on meanwhile, so one broker that is down does not stop their partitions.
      if (!(error instanceof StartupError)) await this.#client.wait(RETRY_DELAY_MS);
      throw error;
    }
  }

  async #poll(connection: Connection, leader: Promise<Broker>, led: number[]): Promise<void> {
    const broker = await within(FETCH_TIMEOUT_MS, leader);
    this.#doubt(led);
    let hasRested = false;
    while (!connection.closed) {
      const wanted = led.filter((partition) => !this.#paused.has(partition));
      if (wanted.length === 0) {
        hasRested = true;
        await this.#client.wait(PAUSED_POLL_MS);
        continue;
      }
      // Only a poll that is under way hears of the topic's deletion, or of a broker's restart.
      if (hasRested) {
        await connection.checkTopicId();
        this.#doubt(led);
      }
      hasRested = false;
      const partitions = wanted.map((partition) => ({
        partition,
        fetchOffset: String(fetchOffsetOf(this.#cursors.get(partition) as Cursor)),
        maxBytes: PARTITION_FETCH_BYTES,
      }));
      const isEveryEndKnown = led.every((partition) => this.#cursors.get(partition)?.end);
      const askedAt = performance.now();
      const request = {
        topics: [{ topic: connection.topic, partitions }],
        isolationLevel: READ_COMMITTED,
        maxBytes: FETCH_BYTES,
        maxWaitTime: isEveryEndKnown ? POLL_MS : PAUSED_POLL_MS,
      };
      const fetching = broker.fetch(request).catch((error) => this.#explain(connection, error));
      const { responses } = await within(FETCH_TIMEOUT_MS, fetching);
      for (const fetched of responses.flatMap((response) => response.partitions)) {
        if (!connection.closed) this.#deliver(fetched, askedAt);
      }
      for (const partition of wanted) this.#unheard.delete(partition);
      if (this.#unheard.size === 0) this.#outage.succeeded();
    }
  }

  #doubt(partitions: readonly number[]): void {
    for (const partition of partitions) (this.#cursors.get(partition) as Cursor).mustSeeLandmark = true;
  }

  #deliver(fetched: FetchedPartition, askedAt: number): void {
    const cursor = this.#cursors.get(fetched.partition);
    if (!cursor) return;
    const lastFetched = fetched.messages.at(-1);
    const isReached = Math.max(cursor.fetched, Number(lastFetched?.offset ?? -1) + 1) >= Number(fetched.highWatermark);
    cursor.end = this.#paused.has(fetched.partition) ? undefined : { askedAt, isReached };
    if (!lastFetched) return;
    if (cursor.mustSeeLandmark && cursor.landmark && isLandmarkGone(cursor.landmark, fetched)) {
      throw refilledError(fetched.partition, cursor.fetched);
    }
    cursor.mustSeeLandmark = false;
    cursor.landmark = { offset: Number(lastFetched.offset), timestamp: Number(lastFetched.timestamp) };
    const records = committedRecords(fetched, cursor.fetched);
    cursor.fetched = Math.max(cursor.fetched, Number(lastFetched.offset) + 1);
    const lastRecord = records.at(-1);
    if (!lastRecord) return;
    cursor.delivered = lastRecord.offset + 1;
    this.#receiver.received(fetched.partition, records);
  }

  /** Turns the errors that no retry can cure into their cause and remedy. */
  async #explain(connection: Connection, cause: KafkaError): Promise<never> {
    const { topic } = connection;
    if (cause.name === 'KafkaJSOffsetOutOfRange' && cause.partition !== undefined) {
      const { partition } = cause;
      const starts = await offsetsAt(connection, LOG_START);
      const [start, end] = [starts[partition], (await offsetsAt(connection, LOG_END))[partition]];
      const trimmed = [...this.#cursors].filter(([at, { landmark, fetched }]) => landmark && fetched === starts[at]);
      for (const [, cursor] of trimmed) cursor.landmark = undefined;
      if (trimmed.some(([at]) => at === partition)) throw cause;
      throw new StartupError(
        `Hubbub must read partition ${partition} of ${topic} from offset ${this.#cursors.get(partition)?.fetched}, but it runs from ${start} to ${end}: the topic lost records, or the database is from another time.`,
        'Use a topic and a database that belong together, or stop every node and run `hubbub adopt-log`.',
        { cause },
      );
    }
    if (!cause.name.startsWith('KafkaJS')) {
      throw new StartupError(
        `The Kafka topic ${topic} holds a batch that Hubbub cannot decode (${cause.message}).`,
        'Find the producer that sent it, and see docs/kafka.md for how to pass it.',
        { cause },
      );
    }
    throw cause;
  }
}
