import type { Logger } from './telemetry/logger.ts';

export interface Pace {
  /** Run again after this long even if nobody wakes the pump. */
  againInMs: number;
  /** Let work gather: do not run again sooner than this after the last start. */
  gatherMs?: number;
}

const FIRST_RETRY_MS = 20;
const LONGEST_RETRY_MS = 1000;

/** Runs one job over and over, never twice at once: when woken, when it asked to, and with backoff after an error. */
export class Pump {
  readonly #name: string;
  readonly #logger: Logger;
  readonly #job: () => Promise<Pace>;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> | undefined;
  #woken = false;
  #stopped = false;
  #notBefore = 0;
  #failures = 0;

  constructor(name: string, logger: Logger, job: () => Promise<Pace>) {
    this.#name = name;
    this.#logger = logger;
    this.#job = job;
  }

  /** True from an error until the next success. */
  get failing(): boolean {
    return this.#failures > 0;
  }

  wake(): void {
    if (this.#woken) return;
    this.#woken = true;
    if (!this.#running) this.#schedule(0);
  }

  /** Resolves once a run in progress has ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#running;
  }

  #schedule(delayMs: number): void {
    clearTimeout(this.#timer);
    const start = () => {
      if (!this.#stopped && !this.#running) this.#running = this.#run();
    };
    const waitMs = Math.max(delayMs, this.#notBefore - performance.now());
    if (this.#stopped) return;
    if (waitMs > 0) this.#timer = setTimeout(start, waitMs);
    else setImmediate(start);
  }

  async #run(): Promise<void> {
    this.#woken = false;
    const startedAt = performance.now();
    let againInMs = 0;
    try {
      const pace = await this.#job();
      if (this.#failures > 1) this.#logger.info(`${this.#name} works again`);
      this.#failures = 0;
      this.#notBefore = startedAt + (pace.gatherMs ?? 0);
      againInMs = pace.againInMs;
    } catch (error) {
      if (this.#failures % 30 === 0) this.#logger.warn({ err: error }, `${this.#name} failed and will try again`);
      this.#notBefore = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** this.#failures, LONGEST_RETRY_MS);
      this.#failures++;
    }
    this.#running = undefined;
    this.#schedule(this.#woken ? 0 : againInMs);
  }
}
