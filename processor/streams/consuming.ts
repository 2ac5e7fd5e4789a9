import { hash } from 'node:crypto';
import type { ActorType } from '../../api/actor-type.ts';
import type { Consumer } from '../../api/define-consumer.ts';
import type { FetchedRecords, Topic, TopicRecord } from '../../platform/log/topic.ts';
import type { Pace } from '../../platform/pump.ts';
import type { TurnMarker } from '../../platform/workers/turn-marker.ts';
import { type DeadLetterWrite, deadLetterWrites } from '../../store/dead-letters.ts';
import type { Failure } from '../../store/delivery.ts';
import { countMail, posting } from '../../store/mail.ts';
import { advanceConsumer, claimTopic } from '../../store/streams.ts';
import { hasWaitingWork } from '../../store/waiting-work.ts';
import { ConsumerCommit } from './consumer-commit.ts';
import { keepRecord, readRecord } from './read-record.ts';
import { REOPEN_EVERY_MS, type Stream, type StreamServices } from './stream-loop.ts';

const BYTES_PER_COMMIT = 32 * 2 ** 20;
const RECORD_OVERHEAD_BYTES = 150;
const ROUNDS_TO_FILL = 4;
/** Of `backlogLimit`. Mail counts as backlog, so a consumer must stay well below where any write is refused. */
const SHARE_OF_BACKLOG = 0.1;
/** Every broker must answer before the next fetch, so one that has nothing is kept waiting only while all are quiet. */
const QUIET_WAIT_MS = 500;
const BUSY_WAIT_MS = 20;
const GATHER_MS = 20;
const MAIL_WAIT_MS = 100;

export interface ConsumingServices extends StreamServices {
  actors: ReadonlyMap<string, ActorType>;
  consumerCount: number;
  marker: TurnMarker;
  /** The records that hung or killed a worker, by id. */
  condemned(): ReadonlyMap<string, Failure>;
}

interface Session {
  topic: Topic;
  openedAt: number;
  owned: string;
  /** As committed, for the partitions that this node reads. */
  offsets: Map<number, number>;
  /** Fetched and not committed. */
  waiting: FetchedRecords[];
  fetchedAt: number;
  waitMs: number;
  /** The time that the last commit without records gave to the partitions that were at their ends. */
  restedAt?: number;
}

/** Moves a topic's records into the mail. Each commit also compares and sets their offsets, so two readers are safe. */
export class Consuming implements Stream {
  readonly name: Stream['name'];
  readonly #consumer: Consumer;
  readonly #services: ConsumingServices;
  readonly #addressedTypes = new Set<string>();
  #session: Session | undefined;
  #wasTopicMissing = false;

  constructor(consumer: Consumer, services: ConsumingServices) {
    this.name = `consumer/${consumer.name}`;
    this.#consumer = consumer;
    this.#services = services;
  }

  /** Fixes where `latest` is before the node says that it is ready. If that fails, the steps report why. */
  async register(): Promise<void> {
    await this.#open([]).catch(() => {});
    this.forget();
  }

  forget(): void {
    this.#session?.topic.close();
    this.#session = undefined;
  }

  async step(owned: readonly number[]): Promise<Pace | undefined> {
    if (owned.length === 0) return undefined;
    const { clock, config } = this.#services;
    const last = this.#session;
    const isStale = last?.waiting.length === 0 && performance.now() - last.openedAt > REOPEN_EVERY_MS;
    const session = last?.owned === owned.join() && !isStale ? last : await this.#open(owned);
    if (session.offsets.size === 0) return { againInMs: REOPEN_EVERY_MS };

    if (session.waiting.length === 0) {
      session.fetchedAt = clock();
      session.waiting = await session.topic.fetch(session.offsets, session.waitMs);
      const isQuiet = session.waiting.every(
        ({ partition, nextOffset }) => nextOffset === session.offsets.get(partition),
      );
      const isBehind = session.waiting.some(({ nextOffset, endOffset }) => nextOffset < endOffset);
      session.waitMs = isQuiet ? QUIET_WAIT_MS : isBehind ? 0 : BUSY_WAIT_MS;
      if (isQuiet && session.restedAt === session.fetchedAt) session.waiting = [];
      session.restedAt = isQuiet ? session.fetchedAt : undefined;
    }
    const room = Math.ceil(config.backlogLimit * SHARE_OF_BACKLOG);
    const hasRecords = session.waiting.some(({ records }) => records.length > 0);
    if (hasRecords && (await this.#isFull(room))) return { againInMs: MAIL_WAIT_MS };
    // Every reader of every consumer may find room at the same moment.
    const ownRoom = (room * session.offsets.size) / session.topic.ends.length / this.#services.consumerCount;
    await this.#commit(session, this.#take(session, ownRoom));
    return { againInMs: 0, gatherMs: GATHER_MS };
  }

  /** Mail that has been handled can still wait, as an effect or behind a hold. */
  async #isFull(room: number): Promise<boolean> {
    const { db } = this.#services;
    return Math.max(...(await countMail(db)).values()) >= room || hasWaitingWork(db, [...this.#addressedTypes], room);
  }

  async #open(owned: readonly number[]): Promise<Session> {
    const { db, brokers, clock, config } = this.#services;
    const { name, from, topic: topicName } = this.#consumer;
    this.forget();
    const topic = await brokers.open(topicName);
    this.#wasTopicMissing ||= !topic;
    if (!topic) throw new Error(`The topic ${topicName} does not exist. Create it, or correct the consumer's topic.`);
    const times = { openedAt: performance.now(), fetchedAt: clock(), waitMs: 0 };
    const session: Session = { ...times, topic, owned: owned.join(), offsets: new Map(), waiting: [] };
    this.#session = session;
    // All that a topic holds is new if it was created after the consumer.
    const stored = await claimTopic(
      db,
      name,
      topic,
      from === 'latest' && !this.#wasTopicMissing ? topic.ends : topic.starts,
    );
    if (!stored) {
      throw new Error(
        `Its offsets are not those of this ${topicName}, which is another topic or was created again. Give the consumer a new name to start afresh.`,
      );
    }
    for (const [partition, offset] of stored.entries()) {
      if (owned.includes(partition % config.partitions)) session.offsets.set(partition, offset);
    }
    await this.#commit(session, this.#passGaps(session));
    return session;
  }

  /** Records that Kafka no longer has cannot be waited for. A dead letter says which they were. */
  #passGaps({ topic, offsets }: Session): ConsumerCommit {
    const commit = this.#newCommit();
    for (const [partition, fromOffset] of offsets) {
      const [start = 0, endOffset = 0] = [topic.starts[partition], topic.ends[partition]];
      if (fromOffset > endOffset) {
        throw new Error(
          `Partition ${partition} ends at ${endOffset}, before the offset ${fromOffset} that was reached. Give the consumer a new name to start afresh.`,
        );
      }
      if (fromOffset >= start) continue;
      commit.advances.push({ partition, fromOffset, nextOffset: start, endOffset, reachedAt: undefined });
      const message = `Kafka deleted offsets ${fromOffset} to ${start - 1} of ${this.#consumer.topic}, partition ${partition}, before they were read. Keep its records for longer.`;
      commit.letters.push(this.#letter({ code: 'records_lost', message }));
    }
    return commit;
  }

  /** In rounds of equal shares, so that the partitions move through time together, until the commit is full. */
  #take(session: Session, mostForOnePartition: number): ConsumerCommit {
    const { waiting, topic, offsets, fetchedAt } = session;
    const commit = this.#newCommit();
    const share = Math.ceil(mostForOnePartition / ROUNDS_TO_FILL / waiting.length);
    const readings = waiting.map((fetched) => ({ ...fetched, takenCount: 0, oldestAt: Number.POSITIVE_INFINITY }));
    const hasRoom = () => commit.longestMail < mostForOnePartition && commit.bytes < BYTES_PER_COMMIT;
    while (hasRoom() && readings.some(({ records, takenCount }) => takenCount < records.length)) {
      for (const reading of readings) {
        const taken = reading.records.slice(reading.takenCount, reading.takenCount + share);
        this.#read(topic, reading.partition, taken, commit);
        reading.takenCount += taken.length;
        for (const { timestamp } of taken) reading.oldestAt = Math.min(reading.oldestAt, timestamp);
      }
    }
    for (const { partition, records, takenCount, oldestAt, endOffset, ...fetched } of readings) {
      records.splice(0, takenCount);
      const nextOffset = records[0]?.offset ?? fetched.nextOffset;
      // The oldest and not the newest, so that one record dated ahead releases no timer.
      const byRecords = takenCount > 0 ? Math.min(oldestAt - 1, fetchedAt) : undefined;
      const reachedAt = nextOffset >= endOffset ? fetchedAt : byRecords;
      commit.advances.push({
        partition,
        fromOffset: offsets.get(partition) as number,
        nextOffset,
        endOffset,
        reachedAt,
      });
    }
    session.waiting = waiting.filter(({ records }) => records.length > 0);
    return commit;
  }

  #newCommit(): ConsumerCommit {
    return new ConsumerCommit(this.#services.config.partitions);
  }

  #read(topic: Topic, partition: number, records: readonly TopicRecord[], commit: ConsumerCommit): void {
    const { actors, marker, clock } = this.#services;
    const consumer = this.#consumer;
    const reading = { consumer, actors, now: clock() };
    const condemned = this.#services.condemned();
    const prefix = hash('sha256', `${consumer.name}/${topic.id}/${partition}`).slice(0, 18);
    for (const record of records) {
      const id = prefix + record.offset.toString(16).padStart(14, '0');
      commit.bytes += RECORD_OVERHEAD_BYTES + (record.value?.length ?? 0);
      marker.begin(id);
      const read = condemned.get(id) ?? readRecord(record, id, reading);
      marker.end();
      if (read && 'kind' in read) commit.add(read);
      else if (read) {
        const message = `${consumer.topic}, partition ${partition}, offset ${record.offset}: ${read.message}`;
        commit.letters.push(this.#letter({ ...read, message }, keepRecord({ consumer: consumer.name, id, record })));
      }
    }
  }

  #letter(failure: Failure, raw?: Buffer): DeadLetterWrite {
    return { partition: 0, failure, raw, consumer: this.#consumer.name };
  }

  async #commit({ offsets }: Session, { advances, deliveries, letters }: ConsumerCommit): Promise<void> {
    if (advances.length === 0) return;
    const { db, config, clock, meter, logger, committed } = this.#services;
    const consumer = this.#consumer.name;
    const mail = posting(deliveries, config.partitions);
    await db.batch([advanceConsumer(consumer, advances), ...mail.statements, ...deadLetterWrites(letters, clock())]);
    for (const { actor } of deliveries) this.#addressedTypes.add(actor);
    for (const { partition, nextOffset } of advances) offsets.set(partition, nextOffset);
    meter.measure('hubbub_consumer_records_total', { consumer, status: 'delivered' }, deliveries.length);
    meter.measure('hubbub_consumer_records_total', { consumer, status: 'failed' }, letters.length);
    if (letters[0]) logger.error({ consumer, code: letters[0].failure.code, count: letters.length }, 'dead letters');
    committed(mail.partitions);
  }
}
