// Stands in for Kafka under consumers and sinks. Every topic exists, and has one partition.

import type { Brokers, Topic, TopicRecord } from '../platform/log/topic.ts';
import { getOrCreate } from '../platform/maps.ts';
import type { FedRecord } from './types.ts';

const RECORDS_PER_FETCH = 1000;

const bytesOf = (given: string | Uint8Array | null | undefined) => (given == null ? null : Buffer.from(given));

export class MemoryTopics implements Brokers {
  readonly #topics = new Map<string, TopicRecord[]>();
  /** The topics that cannot be reached. */
  readonly down = new Set<string>();

  records(topic: string): TopicRecord[] {
    return getOrCreate(this.#topics, topic, () => []);
  }

  add(topic: string, { key, value, timestamp, headers = {} }: FedRecord, now: number): void {
    const records = this.records(topic);
    records.push({
      offset: records.length,
      timestamp: timestamp ?? now,
      key: bytesOf(key),
      value: bytesOf(value === null || value instanceof Uint8Array ? value : JSON.stringify(value)),
      headers: Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, bytesOf(text)])),
    });
  }

  async open(topic: string): Promise<Topic> {
    const reach = () => {
      if (this.down.has(topic)) throw new Error(`The test has cut off the topic ${topic}.`);
      return this.records(topic);
    };
    return {
      id: `memory:${topic}`,
      starts: [0],
      ends: [reach().length],
      async fetch(offsets) {
        const first = offsets.get(0) ?? 0;
        const records = reach().slice(first, first + RECORDS_PER_FETCH);
        return [{ partition: 0, records, nextOffset: first + records.length, endOffset: reach().length }];
      },
      append: async (records) => {
        reach();
        for (const record of records) this.add(topic, record, -1);
      },
      close() {},
    };
  }
}
