import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { toError } from '../errors.ts';
import type { Telemetry } from '../telemetry/telemetry.ts';
import { TurnMarker } from './turn-marker.ts';
import { type StepWorker, WorkerLost } from './worker.ts';

const WATCH_EVERY_MS = 100;
/** Outside a turn, a worker may be silent for this many turn timeouts. */
const SILENT_TIMEOUTS = 10;

export interface WorkerStart<Setup> {
  setup: Setup;
  markerMemory: SharedArrayBuffer;
  wakePort: MessagePort;
}

/** Errors lose their fields when they cross threads, so a worker returns them as data. */
export type TaskReply<Result> = { result: Result } | { error: { name: string; message: string; stack?: string } };

export interface PinnedWorkerOptions<Setup> {
  name: string;
  /** A module that exports the tasks `start` and `step`. */
  entry: URL;
  /** Called for each new thread. */
  setup(): { setup: Setup; ports: MessagePort[] };
  turnTimeoutMs: number;
  heapMegabytes: number;
  wake(): void;
  telemetry: Telemetry;
}

/** A Piscina pool of exactly one thread, so that its cache stays with its partitions. */
export class PinnedWorker<Setup, Input, Result> implements StepWorker<Input, Result> {
  readonly #options: PinnedWorkerOptions<Setup>;
  readonly #pool: Piscina;
  readonly #marker = new TurnMarker();
  readonly #watchdog: NodeJS.Timeout;
  #wakePort: MessagePort | undefined;
  #started: Promise<unknown> | undefined;
  #hungTurnId: string | undefined;
  #unreportedLoss: WorkerLost | undefined;
  /** Starting may take as long as it likes. */
  #isServing = false;
  #isBusy = false;
  #isClosed = false;

  constructor(options: PinnedWorkerOptions<Setup>) {
    this.#options = options;
    this.#pool = new Piscina({
      filename: options.entry.href,
      minThreads: 1,
      maxThreads: 1,
      idleTimeout: Number.POSITIVE_INFINITY,
      // The default would freeze the worker's sockets and timers between tasks.
      atomics: 'disabled',
      stricterFIFO: true,
      recordTiming: false,
      resourceLimits: {
        maxOldGenerationSizeMb: options.heapMegabytes,
        // V8 collects everything whenever the old generation could not take in the young one.
        maxYoungGenerationSizeMb: Math.min(96, options.heapMegabytes / 4),
      },
    });
    this.#pool.on('error', (error) => options.telemetry.logger.error({ err: error }, `${options.name} died`));
    this.#pool.on('workerDestroy', () => {
      if (this.#isBusy || this.#isClosed) return;
      this.#unreportedLoss = this.#describeLoss(new Error('it stopped between steps'));
      options.wake();
    });
    this.#watchdog = this.#watch();
  }

  /** Resolves once the thread has loaded the adopter's code. */
  ready(): Promise<unknown> {
    this.#started ??= this.#start().catch((error) => {
      this.#started = undefined;
      throw error;
    });
    return this.#started;
  }

  async step(input: Input): Promise<Result> {
    const loss = this.#unreportedLoss;
    this.#unreportedLoss = undefined;
    if (loss) throw loss;
    await this.ready();
    this.#isServing = true;
    const { name, telemetry } = this.#options;
    const startedAt = performance.now();
    try {
      return await this.#run<Result>('step', input);
    } finally {
      const busySeconds = (performance.now() - startedAt) / 1000;
      telemetry.metrics.measure('hubbub_worker_busy_seconds_total', { worker: name }, busySeconds);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#watchdog);
    this.#wakePort?.close();
    await this.#pool.destroy();
  }

  #start(): Promise<unknown> {
    const { port1, port2 } = new MessageChannel();
    this.#wakePort?.close();
    this.#wakePort = port1.on('message', this.#options.wake);
    const { setup, ports } = this.#options.setup();
    const start: WorkerStart<Setup> = { setup, markerMemory: this.#marker.memory, wakePort: port2 };
    return this.#run('start', start, [port2, ...ports]);
  }

  async #run<Value>(name: string, task: unknown, transferList: MessagePort[] = []): Promise<Value> {
    let reply: TaskReply<Value>;
    this.#isBusy = true;
    try {
      reply = await this.#pool.run(task, { name, transferList });
    } catch (error) {
      throw this.#describeLoss(toError(error));
    } finally {
      this.#isBusy = false;
    }
    if ('result' in reply) return reply.result;
    throw Object.assign(new Error(reply.error.message), reply.error);
  }

  #describeLoss(error: Error): WorkerLost {
    const { name, telemetry, turnTimeoutMs } = this.#options;
    const hungTurnId = this.#hungTurnId;
    const turnId = hungTurnId ?? this.#marker.currentId;
    this.#hungTurnId = undefined;
    this.#started = undefined;
    this.#isServing = false;
    this.#marker.end();
    telemetry.metrics.measure('hubbub_worker_restarts_total', { worker: name }, 1);
    const message = hungTurnId ? `It ran for more than ${turnTimeoutMs} ms.` : `Its worker died: ${error.message}`;
    return new WorkerLost(message, hungTurnId !== undefined, turnId);
  }

  // Counts its own ticks instead of reading a clock, so that a paused process does not blame an innocent turn.
  #watch(): NodeJS.Timeout {
    let lastTurnCount = 0;
    let stuckMs = 0;
    return setInterval(() => {
      const { turnCount, currentId } = this.#marker;
      stuckMs = this.#isServing && turnCount === lastTurnCount ? stuckMs + WATCH_EVERY_MS : 0;
      lastTurnCount = turnCount;
      if (stuckMs < this.#options.turnTimeoutMs * (currentId ? 1 : SILENT_TIMEOUTS)) return;
      stuckMs = 0;
      this.#hungTurnId = currentId;
      void this.#pool.threads[0]?.terminate();
    }, WATCH_EVERY_MS);
  }
}
