import type { Logger } from './logger.ts';

// A leader change is over in a moment and is not worth a warning.
const QUIET_MS = 2000;
const REPEAT_MS = 30_000;

/** Tells of a loop that keeps failing, without a line for every attempt. */
export class OutageLog {
  readonly #logger: Logger;
  readonly #activity: string;
  readonly #quietMs: number;
  #warnAt: number | undefined;
  #warned = false;

  constructor(logger: Logger, activity: string, { quietMs = QUIET_MS } = {}) {
    this.#quietMs = quietMs;
    this.#logger = logger;
    this.#activity = activity;
  }

  failed(err: unknown): void {
    this.#warnAt ??= performance.now() + this.#quietMs;
    const due = performance.now() >= this.#warnAt;
    this.#logger[due ? 'warn' : 'debug']({ err }, `Cannot ${this.#activity}; still trying`);
    if (!due) return;
    this.#warned = true;
    this.#warnAt = performance.now() + REPEAT_MS;
  }

  succeeded(): void {
    if (this.#warned) this.#logger.info(`Can ${this.#activity} again`);
    this.#warned = false;
    this.#warnAt = undefined;
  }
}
