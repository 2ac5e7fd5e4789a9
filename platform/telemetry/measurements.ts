export type Labels = Record<string, string>;

/** A feature's own metric. Only its name crosses threads. */
export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly type: 'counter' | 'histogram';
  readonly labels: readonly string[];
  readonly buckets?: readonly number[];
}

export type Measurement = [metric: string, labels: Labels, value: number];

/** Adds to a counter, or observes a value in a histogram. */
export interface Meter {
  measure(metric: string, labels: Labels, value: number): void;
}

/** Gathers a worker's measurements for the main thread, which has the only registry. */
export class MeasurementBuffer implements Meter {
  #measurements: Measurement[] = [];

  measure(metric: string, labels: Labels, value: number): void {
    this.#measurements.push([metric, labels, value]);
  }

  take(): Measurement[] {
    const taken = this.#measurements;
    this.#measurements = [];
    return taken;
  }
}
