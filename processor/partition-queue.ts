import type { LogRecord } from '../platform/log/log.ts';

const FULL_RECORDS = 10_000;
const FULL_BYTES = 4 * 2 ** 20;

/** One partition's records between the log and their commit. */
export class PartitionQueue {
  /** Everything below this offset is committed. */
  nextOffset: number;
  isPaused = false;
  #records: LogRecord[] = [];
  #bytes = 0;

  constructor(nextOffset: number) {
    this.nextOffset = nextOffset;
  }

  get length(): number {
    return this.#records.length;
  }

  /** 1 is where reading should pause. */
  get fullness(): number {
    return Math.max(this.#records.length / FULL_RECORDS, this.#bytes / FULL_BYTES);
  }

  add(records: readonly LogRecord[]): void {
    for (const record of records) {
      this.#records.push(record);
      this.#bytes += record.value.length;
    }
  }

  /** The oldest records, which stay queued. At least one, if there is any. */
  peek(maxCount: number, maxBytes: number): LogRecord[] {
    let count = 0;
    for (let bytes = 0; count < maxCount && bytes < maxBytes && count < this.#records.length; count++) {
      bytes += (this.#records[count] as LogRecord).value.length;
    }
    return this.#records.slice(0, count);
  }

  dropBelow(nextOffset: number): void {
    this.nextOffset = nextOffset;
    const kept = this.#records.findIndex(({ offset }) => offset >= nextOffset);
    for (const { value } of this.#records.splice(0, kept < 0 ? this.#records.length : kept))
      this.#bytes -= value.length;
  }
}
