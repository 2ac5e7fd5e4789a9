import { StartupError } from '../../startup-error.ts';
import type { Logger } from '../../telemetry/logger.ts';
import type { LogConsumer } from '../log.ts';
import type { Broker, FetchedPartition, KafkaError, PartitionOffset } from './broker.ts';
import { Client } from './client.ts';
import { committedRecords } from './committed-records.ts';
import type { Cluster, Connection } from './connection.ts';
import { LOG_END, LOG_START, offsetsAt } from './offsets.ts';
import { OutageLog } from './outage-log.ts';
import { within } from './within.ts';

/** A poll is answered as soon as there is a record, so a long one costs no latency. */
const POLL_MS = 1000;
/** A poll cannot be interrupted, so it is kept short while a partition is waiting to be resumed. */
const PAUSED_POLL_MS = 20;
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
}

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
    offsets: ReadonlyMap<number, number>,
    paused: ReadonlySet<number>,
    receiver: Receiver,
    logger: Logger,
  ) {
    this.#client = new Client(cluster);
    this.#paused = paused;
    this.#receiver = receiver;
    this.#outage = new OutageLog(logger, 'read from Kafka');
    for (const [partition, offset] of offsets) {
      this.#cursors.set(partition, { fetched: offset, delivered: offset, applied: offset });
    }
    if (offsets.size > 0) void this.#run();
  }

  applied(partition: number, nextOffset: number): void {
    const cursor = this.#cursors.get(partition);
    if (cursor) cursor.applied = Math.max(cursor.applied, nextOffset);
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
      this.#unheard = new Set([...this.#cursors.keys()].filter((partition) => !this.#paused.has(partition)));
      // The other brokers' polls go on meanwhile, so one broker that is down does not stop their partitions.
      if (!(error instanceof StartupError)) await this.#client.wait(RETRY_DELAY_MS);
      throw error;
    }
  }

  async #poll(connection: Connection, leader: Promise<Broker>, led: number[]): Promise<void> {
    const broker = await within(FETCH_TIMEOUT_MS, leader);
    let hasRested = false;
    while (!connection.closed) {
      const wanted = led.filter((partition) => !this.#paused.has(partition));
      if (wanted.length === 0) {
        hasRested = true;
        await this.#client.wait(PAUSED_POLL_MS);
        continue;
      }
      // Only a poll that is under way hears of the topic's deletion.
      if (hasRested) await connection.checkTopicId();
      hasRested = false;
      const partitions = wanted.map((partition) => ({
        partition,
        fetchOffset: String(this.#cursors.get(partition)?.fetched),
        maxBytes: PARTITION_FETCH_BYTES,
      }));
      const request = {
        topics: [{ topic: connection.topic, partitions }],
        isolationLevel: READ_COMMITTED,
        maxBytes: FETCH_BYTES,
        maxWaitTime: wanted.length < led.length ? PAUSED_POLL_MS : POLL_MS,
      };
      const fetching = broker.fetch(request).catch((error) => this.#explain(connection, error));
      const { responses } = await within(FETCH_TIMEOUT_MS, fetching);
      for (const fetched of responses.flatMap((response) => response.partitions)) {
        if (!connection.closed) this.#deliver(fetched);
      }
      for (const partition of wanted) this.#unheard.delete(partition);
      if (this.#unheard.size === 0) this.#outage.succeeded();
    }
  }

  #deliver(fetched: FetchedPartition): void {
    const cursor = this.#cursors.get(fetched.partition);
    const lastFetched = fetched.messages.at(-1);
    if (!cursor || !lastFetched) return;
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
      const start = (await offsetsAt(connection, LOG_START))[partition];
      const end = (await offsetsAt(connection, LOG_END))[partition];
      throw new StartupError(
        `Hubbub must read partition ${partition} of ${topic} from offset ${this.#cursors.get(partition)?.fetched}, but it runs from ${start} to ${end}: the topic lost records, or the database is from another time.`,
        'Use a topic and a database that belong together, or stop every node and run `hubbub adopt-log`.',
        { cause },
      );
    }
    if (cause.name === 'KafkaJSNotImplemented' || !cause.name.startsWith('KafkaJS')) {
      throw new StartupError(
        `The Kafka topic ${topic} holds a batch that Hubbub cannot decode (${cause.message}).`,
        'Set compression.type=lz4 on the topic, and see docs/kafka.md for the batch that is already there.',
        { cause },
      );
    }
    throw cause;
  }
}
