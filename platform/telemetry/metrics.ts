import { Counter, Gauge, Histogram, type Metric as PromMetric, Registry } from 'prom-client';
import type { Labels, Meter, Metric } from './measurements.ts';
import { PoolMeters } from './pool-meter.ts';

export const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 5, 15, 60];
const SIZES = [1, 4, 16, 64, 256, 1024, 4096, 16_384];

const counter = (name: string, help: string, ...labels: string[]): Metric => ({ name, help, labels, type: 'counter' });
const histogram = (name: string, help: string, buckets: number[], ...labels: string[]): Metric => ({
  name,
  help,
  labels,
  buckets,
  type: 'histogram',
});

const ENGINE_METRICS = [
  counter('hubbub_events_accepted_total', 'Events made durable in the log.'),
  counter('hubbub_messages_total', 'Messages handled, by how they ended.', 'actor', 'status'),
  histogram('hubbub_batch_size', 'Items in one commit.', SIZES, 'stage'),
  counter('hubbub_worker_busy_seconds_total', 'Time that workers spent on steps.', 'worker'),
  counter('hubbub_worker_restarts_total', 'Workers that hung or died.', 'worker'),
  counter('hubbub_effect_calls_total', 'Attempts of effects and webhooks.', 'effect', 'status'),
  histogram('hubbub_effect_seconds', 'Duration of one call.', SECONDS, 'effect'),
  histogram(
    'hubbub_visible_seconds',
    'From accept to projected row, for the oldest event of a batch.',
    SECONDS,
    'projection',
  ),
  counter('hubbub_consumer_records_total', 'Records that became messages or dead letters.', 'consumer', 'status'),
  counter('hubbub_sink_events_total', 'Events that Kafka has taken.', 'sink'),
  counter('hubbub_projection_errors_total', 'Projection steps that failed.', 'projection'),
  counter('hubbub_sockets_closed_total', 'Sockets that the server closed.', 'code'),
];

export type Sample = [labels: Labels, value: number];

/** This process's Prometheus registry. */
export class Metrics implements Meter {
  readonly registry = new Registry();
  readonly pools = new PoolMeters();
  readonly #recorders = new Map<string, (labels: Labels, value: number) => void>();

  constructor(featureMetrics: readonly Metric[]) {
    for (const metric of [...ENGINE_METRICS, ...featureMetrics]) this.define(metric);
    this.pools.export(this);
  }

  define({ name, help, type, labels, buckets = SECONDS }: Metric): void {
    const options = { name, help, labelNames: labels, registers: [this.registry] };
    if (type === 'counter') {
      const metric = new Counter(options);
      this.#recorders.set(name, (values, amount) => metric.inc(values, amount));
    } else {
      const metric = new Histogram({ ...options, buckets: [...buckets] });
      this.#recorders.set(name, (values, amount) => metric.observe(values, amount));
    }
  }

  /** A value that is read at each scrape. */
  gauge(name: string, help: string, labels: string[], read: () => Sample[] | Promise<Sample[]>): void {
    this.#collect(Gauge, name, help, labels, read);
  }

  /** A counter that its owner keeps as a plain number, where even one call an event would show. */
  total(name: string, help: string, labels: string[], read: () => Sample[]): void {
    this.#collect(Counter, name, help, labels, read);
  }

  /** A histogram whose owner keeps the counts: one for each bucket of SECONDS, one for the rest, and then the sum. */
  tallies(name: string, help: string, read: () => [labels: Labels, counts: Float64Array][]): void {
    const linesOf = ([labels, counts]: [Labels, Float64Array]) => {
      let count = 0;
      const buckets = [...SECONDS, '+Inf'].map((le, index) => {
        count += counts[index] as number;
        return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: count };
      });
      const sum = { metricName: `${name}_sum`, labels, value: counts.at(-1) };
      return [...buckets, sum, { metricName: `${name}_count`, labels, value: count }];
    };
    const get = () => ({ name, help, type: 'histogram', values: read().flatMap(linesOf) });
    this.registry.registerMetric({ name, get } as unknown as PromMetric);
  }

  #collect(
    Kind: typeof Gauge | typeof Counter,
    name: string,
    help: string,
    labelNames: string[],
    read: () => Sample[] | Promise<Sample[]>,
  ) {
    const metric: Gauge | Counter = new Kind({
      name,
      help,
      labelNames,
      registers: [this.registry],
      async collect() {
        const samples = await read();
        metric.reset();
        // Without labels a reset leaves a zero, which would pass for a reading.
        metric.remove({});
        for (const [labels, value] of samples) metric.inc(labels, value);
      },
    });
  }

  measure(metric: string, labels: Labels, value: number): void {
    this.#recorders.get(metric)?.(labels, value);
  }
}
