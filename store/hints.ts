import type { Bus } from '../platform/shared/shared-tier.ts';
import type { Measurement } from '../platform/telemetry/measurements.ts';
import type { SpanRecord } from '../platform/telemetry/spans.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { asBuffer, decode, detach, encode } from '../protocol/codec.ts';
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

/** Packed in a worker, so that the main thread only passes the bytes on. */
export type PackedHints = [topic: keyof Hints, payload: Uint8Array][];

export function packHints(hints: Partial<Hints>): PackedHints {
  return Object.entries(hints)
    .filter(([, items]) => items.length > 0)
    .map(([topic, items]) => [topic as keyof Hints, detach(encode(items))]);
}

export function publishHints(bus: Bus, hints: PackedHints): void {
  for (const [topic, payload] of hints) bus.publish(topic, asBuffer(payload));
}

/** `isWanted` spares the decoding while nobody on this node could use the hint. */
export function onHint<Topic extends keyof Hints>(
  bus: Bus,
  topic: Topic,
  listener: (hint: Hints[Topic]) => void,
  isWanted: () => boolean = () => true,
): () => void {
  return bus.subscribe(topic, (payload) => {
    if (isWanted()) listener(decode(payload));
  });
}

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
