import type { App } from '../../api/app.ts';
import type { Pump } from '../../platform/pump.ts';
import { MeasurementBuffer } from '../../platform/telemetry/measurements.ts';
import type { StepWorker, WorkerHost } from '../../platform/workers/worker.ts';
import type { Failure } from '../../store/delivery.ts';
import { packHints, type WorkerReport } from '../../store/hints.ts';
import { Consuming } from './consuming.ts';
import { Sinking } from './sinking.ts';
import { type Stream, type StreamServices, streamPump } from './stream-loop.ts';

export interface StreamWorkerInput {
  /** The log's partitions that this node owns. The topics' partitions and the sinks are shared out with them. */
  owned: number[];
  /** The sinks that have new events. */
  sinks: string[];
  condemned: Map<string, Failure>;
}

export type StreamWorkerServices = Pick<StreamServices, 'db' | 'brokers' | 'clock' | 'logger'>;

/** Runs a node's consumers and sinks. They work between steps, which only bring news and take reports. */
export class StreamWorker implements StepWorker<StreamWorkerInput, WorkerReport> {
  readonly #consumers: Consuming[];
  readonly #pumps: Map<Stream, Pump>;
  readonly #measurements = new MeasurementBuffer();
  readonly #mail = new Set<number>();
  #input: StreamWorkerInput = { owned: [], sinks: [], condemned: new Map() };

  constructor({ config, actors, consumers }: App, given: StreamWorkerServices, { marker, wake }: WorkerHost) {
    const services = {
      ...{ ...given, config, actors, marker },
      consumerCount: consumers.size,
      meter: this.#measurements,
      condemned: () => this.#input.condemned,
      committed: (mail: readonly number[]) => {
        for (const partition of mail) this.#mail.add(partition);
        wake();
      },
    };
    this.#consumers = [...consumers.values()].map((consumer) => new Consuming(consumer, services));
    const streams = [...this.#consumers, ...config.sinks.map((sink) => new Sinking(sink, services))];
    this.#pumps = new Map(streams.map((stream) => [stream, streamPump(stream, () => this.#input.owned, services)]));
  }

  async start(): Promise<this> {
    await Promise.all(this.#consumers.map((consumer) => consumer.register()));
    return this;
  }

  async step(input: StreamWorkerInput): Promise<WorkerReport> {
    const isReassigned = input.owned.join() !== this.#input.owned.join();
    this.#input = input;
    for (const [{ name }, pump] of this.#pumps) {
      if (isReassigned || input.sinks.some((sink) => name === `sink/${sink}`)) pump.wake();
    }
    const hints = packHints({ mail: [...this.#mail] });
    this.#mail.clear();
    return { hints, spans: [], measurements: this.#measurements.take() };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#pumps.values()].map((pump) => pump.stop()));
    for (const stream of this.#pumps.keys()) stream.forget();
  }
}
