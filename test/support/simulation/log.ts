// The log, and one node's subscription to it, which delivers only when it is told to.
export const PARTITIONS = [0, 1, 2];

export class SimulatedLog {
  readonly records = PARTITIONS.map(() => []);

  ends = async () => this.records.map(({ length }) => length);
  hasRecordsFrom = async (partition, offset) => offset < this.records[partition].length;
  trim = async () => {};
}

export class SimulatedSubscription {
  /** Undefined until the node has been given its partitions, and after a rewind. */
  delivered;
  readonly #paused = new Set();
  readonly #log;

  constructor(log) {
    this.#log = log;
  }

  pause = (partition) => this.#paused.add(partition);
  resume = (partition) => this.#paused.delete(partition);
  applied = () => {};
  rewind = () => (this.delivered = undefined);
  hasUnread = (partition) => this.delivered[partition] < this.#log.records[partition].length;

  fetch(partition, limit) {
    const from = this.delivered[partition];
    const records = this.#paused.has(partition) ? [] : this.#log.records[partition].slice(from, from + limit);
    this.delivered[partition] += records.length;
    return records;
  }
}
