import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from '../../platform/database/database.ts';
import type { LogConsumer, LogRecord, Subscription } from '../../platform/log/log.ts';
import { StartupError } from '../../platform/startup-error.ts';
import type { Logger } from '../../platform/telemetry/logger.ts';
import { type LogRow, selectPage, unpackRow } from './table-rows.ts';

const retryMs = 250;

/** What a subscription needs of its log. */
export interface TableLogState {
  db: Sql;
  logger: Logger;
  ends: readonly number[];
  appliedOffsets: number[];
  reloadEnds(): Promise<void>;
}

interface Cursor {
  partition: number;
  nextOffset: number;
  paused: boolean;
  reading: boolean;
}

export class TableSubscription implements Subscription {
  readonly #log: TableLogState;
  readonly #consumer: LogConsumer;
  /** Replaced by each assignment, so that a read which began before it can tell. */
  #cursors: Cursor[] = [];
  #assigning = false;
  #assignmentWanted = false;
  #stopped = false;

  constructor(log: TableLogState, consumer: LogConsumer) {
    this.#log = log;
    this.#consumer = consumer;
    this.rewind();
  }

  pause(partition: number): void {
    const cursor = this.#cursors[partition];
    if (cursor) cursor.paused = true;
  }

  resume(partition: number): void {
    const cursor = this.#cursors[partition];
    if (!cursor) return;
    cursor.paused = false;
    void this.#read(cursor);
  }

  hasUnread(partition: number): boolean {
    const cursor = this.#cursors[partition];
    return !cursor || this.#lag(cursor) > 0;
  }

  applied(partition: number, nextOffset: number): void {
    this.#log.appliedOffsets[partition] = nextOffset;
  }

  rewind(): void {
    this.#cursors = [];
    this.#assignmentWanted = true;
    if (!this.#assigning) void this.#assign();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cursors = [];
  }

  /** Hands a row that was just stored to a consumer that is waiting for exactly that row. */
  offer(row: LogRow): void {
    const cursor = this.#cursors[row.partition];
    if (!cursor) return;
    if (!cursor.paused && cursor.nextOffset === row.firstOffset) this.#deliver(cursor, [row]);
    void this.#read(cursor);
  }

  catchUp(): void {
    for (const cursor of this.#cursors) void this.#read(cursor);
  }

  async #assign(): Promise<void> {
    this.#assigning = true;
    // The caller of `consume` gets its subscription before the consumer hears anything.
    await Promise.resolve();
    while (this.#assignmentWanted && !this.#stopped) {
      this.#assignmentWanted = false;
      try {
        const partitions = [...this.#log.ends.keys()];
        const offsets = await this.#consumer.assigned([...partitions]);
        const cursors = partitions.map((partition) => ({
          partition,
          nextOffset: offsets.get(partition) ?? 0,
          paused: false,
          reading: false,
        }));
        if (cursors.some((cursor) => this.#lag(cursor) < 0)) await this.#log.reloadEnds();
        if (!this.#assignmentWanted && !this.#stopped) this.#begin(cursors);
      } catch (error) {
        this.#log.logger.debug({ err: error }, 'Could not learn where to read the log from');
        this.#assignmentWanted = true;
        await sleep(retryMs);
      }
    }
    this.#assigning = false;
  }

  #begin(cursors: Cursor[]): void {
    const beyond = cursors.find((cursor) => this.#lag(cursor) < 0);
    if (beyond) {
      this.#fail(beyond);
      return;
    }
    for (const { partition, nextOffset } of cursors) this.applied(partition, nextOffset);
    this.#cursors = cursors;
    this.catchUp();
  }

  async #read(cursor: Cursor): Promise<void> {
    if (cursor.reading) return;
    cursor.reading = true;
    while (this.#wants(cursor) && this.#lag(cursor) > 0) {
      const offset = cursor.nextOffset;
      const rows = await selectPage(this.#log.db, cursor.partition, offset).catch(async (error) => {
        this.#log.logger.debug({ err: error }, 'Could not read the log');
        await sleep(retryMs);
      });
      if (!rows || !this.#wants(cursor)) continue;
      this.#deliver(cursor, rows);
      if (cursor.nextOffset === offset) this.#fail(cursor);
    }
    cursor.reading = false;
  }

  /** Passes over what was delivered before, and stops at a gap. */
  #deliver(cursor: Cursor, rows: readonly LogRow[]): void {
    const records: LogRecord[] = [];
    for (const row of rows) {
      for (const record of unpackRow(row)) {
        if (record.offset === cursor.nextOffset + records.length) records.push(record);
      }
    }
    cursor.nextOffset += records.length;
    if (records.length > 0) this.#consumer.received(cursor.partition, records);
  }

  #wants(cursor: Cursor): boolean {
    return this.#cursors[cursor.partition] === cursor && !cursor.paused;
  }

  #lag(cursor: Cursor): number {
    return (this.#log.ends[cursor.partition] ?? 0) - cursor.nextOffset;
  }

  #fail({ partition, nextOffset }: Cursor): void {
    void this.stop();
    this.#consumer.failed(
      new StartupError(
        `Partition ${partition} is to be read from offset ${nextOffset}, which the table hubbub.log does not have ` +
          `(it ends at ${this.#log.ends[partition]}).`,
        'Restore the whole database from one backup.',
      ),
    );
  }
}
