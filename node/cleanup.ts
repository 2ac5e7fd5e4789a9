import type { Logger } from '../platform/telemetry/logger.ts';

/** Undoes what was started, last first. One step that fails does not keep the others from running. */
export class Cleanup {
  readonly #steps: (() => unknown)[] = [];
  readonly #logger: Logger;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  async run(): Promise<void> {
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      try {
        await step();
      } catch (error) {
        this.#logger.warn({ err: error }, 'a step of the shutdown failed');
      }
    }
  }
}
