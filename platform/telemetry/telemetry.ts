import type { Logger } from './logger.ts';
import type { Metrics } from './metrics.ts';
import type { Tracing } from './spans.ts';

export interface Telemetry {
  logger: Logger;
  tracing: Tracing;
  metrics: Metrics;
}
