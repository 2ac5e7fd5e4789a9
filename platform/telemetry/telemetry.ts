import { type PackedHints, publishHints } from '../../store/hints.ts';
import type { Bus } from '../shared/shared-tier.ts';
import type { Logger } from './logger.ts';
import type { Measurement } from './measurements.ts';
import type { Metrics } from './metrics.ts';
import type { SpanRecord, Tracing } from './spans.ts';

export interface Telemetry {
  logger: Logger;
  tracing: Tracing;
  metrics: Metrics;
}

/** What a worker hands to the main thread after a step. */
export interface StepReport {
  hints: PackedHints;
  spans: SpanRecord[];
  measurements: Measurement[];
}

export function relayReport(report: StepReport, bus: Bus, { tracing, metrics }: Telemetry): void {
  publishHints(bus, report.hints);
  tracing.record(report.spans);
  for (const measurement of report.measurements) metrics.measure(...measurement);
}
