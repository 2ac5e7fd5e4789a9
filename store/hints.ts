import { groupBy } from '../platform/maps.ts';
import { type Message, packParcel, unpackParcel } from '../platform/redis/parcel.ts';
import type { Bus } from '../platform/redis/shared-tier.ts';
import type { Measurement } from '../platform/telemetry/measurements.ts';
import type { SpanRecord } from '../platform/telemetry/spans.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { asBuffer, decode, encode } from '../protocol/codec.ts';
import type { Outcome } from '../protocol/envelope.ts';
import type { Frame } from './channels.ts';

export type OutcomeHint = [
  callerId: string,
  envelopeId: string,
  partition: number,
  outcome: Outcome,
  traceparent: string | null,
];

/** What the roles tell each other after a commit. Whoever misses one finds the same in the database. */
export interface Hints {
  outcomes: OutcomeHint[];
  frames: Frame[];
  /** The sources that changed. */
  changes: string[];
  /** The partitions that have mail. */
  mail: number[];
  /** The sinks that have new events. */
  sinks: string[];
}

/** Parcels, packed in a worker so that the main thread only passes the bytes on. */
export type PackedHints = Uint8Array[];

/** A node listens only to the outcomes of its own users, and to the frames of its own channels. */
export type HintTopic = Exclude<keyof Hints, 'outcomes' | 'frames'> | `outcomes:${string}` | `frames:${string}`;
type HintOn<Topic> = Hints[(Topic extends `${infer Kind}:${string}` ? Kind : Topic) & keyof Hints];

export function packHints({ outcomes = [], frames = [], ...others }: Partial<Hints>): PackedHints {
  const messages: Message[] = [];
  const add = (topic: HintTopic, items: unknown[]) => items.length > 0 && messages.push([topic, encode(items)]);
  // Frames go first, so that whoever hears of an outcome no longer reads a page from before it.
  for (const frame of frames) add(`frames:${frame.channel}`, [frame]);
  for (const [callerId, own] of groupBy(outcomes, ([id]) => id)) add(`outcomes:${callerId}`, own);
  for (const [topic, items] of Object.entries(others)) add(topic as HintTopic, items);
  return messages.length > 0 ? [packParcel(messages)] : [];
}

export function publishHints(bus: Bus, hints: PackedHints): void {
  for (const parcel of hints) bus.publishParcel(asBuffer(parcel));
}

/** Returns the function that stops listening. */
export function onHint<Topic extends HintTopic>(bus: Bus, topic: Topic, listener: (hint: HintOn<Topic>) => void) {
  return bus.subscribe(topic, (payload) => listener(decode(payload)));
}

export const framesIn = (parcel: Buffer): Frame[] =>
  [...unpackParcel(parcel, (topic) => topic.startsWith('frames:'))].flatMap(([, payload]) => decode<Frame[]>(payload));

/** What a worker hands to the main thread after a step. */
export interface WorkerReport {
  hints: PackedHints;
  spans: SpanRecord[];
  measurements: Measurement[];
}

export function relayReport(report: WorkerReport, bus: Bus, { tracing, metrics }: Telemetry): void {
  publishHints(bus, report.hints);
  tracing.record(report.spans);
  for (const measurement of report.measurements) metrics.measure(...measurement);
}
