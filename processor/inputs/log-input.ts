import type { Sql } from '../../platform/database/database.ts';
import { toError } from '../../platform/errors.ts';
import type { LogRecord } from '../../platform/log/log.ts';
import { asBuffer } from '../../protocol/codec.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import type { Delivery, Item } from '../../store/delivery.ts';
import { decodeEvent } from '../../store/delivery.ts';
import { loadOutcomes } from '../../store/outcomes.ts';
import type { CommitPlan } from '../commits/commit-plan.ts';

/** Log records in a form that crosses threads cheaply. */
export interface PackedRecords {
  bytes: Uint8Array;
  slices: { partition: number; offsets: number[]; lengths: number[]; timestamps: (number | undefined)[] }[];
}

export function packRecords(byPartition: readonly (readonly [number, LogRecord[]])[]): PackedRecords {
  const records = byPartition.flatMap(([, taken]) => taken);
  const bytes = Buffer.allocUnsafeSlow(records.reduce((sum, { value }) => sum + value.length, 0));
  let at = 0;
  for (const { value } of records) {
    bytes.set(value, at);
    at += value.length;
  }
  const slices = byPartition.map(([partition, taken]) => ({
    partition,
    offsets: taken.map(({ offset }) => offset),
    lengths: taken.map(({ value }) => value.length),
    timestamps: taken.map(({ timestamp }) => timestamp),
  }));
  return { bytes, slices };
}

export function* unpackRecords({ bytes, slices }: PackedRecords): Generator<LogRecord & { partition: number }> {
  const all = asBuffer(bytes);
  let at = 0;
  for (const { partition, offsets, lengths, timestamps } of slices) {
    for (const [index, length] of lengths.entries()) {
      const value = all.subarray(at, at + length);
      yield { partition, offset: offsets[index] as number, value, timestamp: timestamps[index] };
      at += length;
    }
  }
}

/** The record as an item, or nothing if it had to become a dead letter. */
export function readRecord(
  { partition, value, timestamp }: { partition: number; value: Buffer; timestamp?: number },
  partitionCount: number,
  now: number,
  plan: CommitPlan,
): Item | undefined {
  let delivery: Delivery;
  try {
    delivery = decodeEvent(value, now, timestamp);
  } catch (error) {
    plan.deadLetters.push({ partition, raw: value, failure: { code: 'undecodable', message: toError(error).message } });
    plan.countEnding('', 'failed');
    return undefined;
  }
  const home = partitionOf(delivery.key, partitionCount);
  if (home === partition) return { delivery, partition, from: 'log' };
  const message = `Its key belongs in partition ${home}. Produce with Kafka's murmur2 partitioner, keyed by the actor's key.`;
  plan.deadLetters.push({ partition, delivery, failure: { code: 'wrong_partition', message } });
  plan.countEnding(delivery.actor, 'failed');
  return undefined;
}

/** Drops events that were seen before. A redrive, which comes as mail, may repeat an event that failed. */
export async function dropRepeats(sql: Sql, items: readonly Item[], plan: CommitPlan): Promise<Item[]> {
  const events = items.filter(({ delivery }) => delivery.kind === 'event');
  const outcomes = await loadOutcomes(
    sql,
    events.map(({ partition, delivery }) => ({ partition, envelopeId: delivery.id })),
  );
  const seen = new Set<string>();
  const repeats = new Set<Item>();
  for (const [index, item] of events.entries()) {
    const outcome = outcomes[index];
    const name = `${item.partition}/${item.delivery.id}`;
    const isRedrive = item.from === 'mail' && outcome?.status === 'failed';
    if (seen.has(name) || (outcome && !isRedrive)) {
      repeats.add(item);
      // Its sender may have missed the first answer.
      if (outcome && !seen.has(name)) plan.announce(item, outcome);
    }
    seen.add(name);
  }
  return items.filter((item) => !repeats.has(item));
}
