import { setTimeout as sleep } from 'node:timers/promises';
import type { Violation } from '../checker.ts';
import type { Trial } from '../trial.ts';

/** Some clients, with their record of what they saw. */
export interface Workload {
  /** Ends after the trial has stopped loading. */
  run(): Promise<unknown>;
  /** Holds the record against what Hubbub says now. */
  check(): Promise<Violation[]>;
}

/** One step at a time, by the clock: a client that an outage held up hurries afterwards. */
export async function repeat(trial: Trial, everyMs: number, step: (number: number) => Promise<unknown>): Promise<void> {
  const startedAt = performance.now();
  for (let number = 1; trial.isLoading && !trial.signal.aborted; number++) {
    await step(number);
    const earlyMs = startedAt + number * everyMs - performance.now();
    if (earlyMs > 0) await sleep(earlyMs);
  }
}

export const anyOf = <Item>(items: readonly Item[]): Item => items[Math.floor(Math.random() * items.length)] as Item;
