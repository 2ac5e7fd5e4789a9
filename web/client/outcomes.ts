import { HubbubError } from './errors.ts';
import { isUncertain } from './http.ts';
import { backoffMs, sleep } from './waiting.ts';

export type Outcome<Result = unknown> = { eventId: string } & (
  | { status: 'applied'; result: Result }
  | { status: 'rejected' | 'failed'; error: { code: string; message: string } }
);

export type MaybeOutcome = Outcome | { status: 'pending' | 'accepted' };

export const isSettled = (answer: MaybeOutcome): answer is Outcome =>
  answer.status !== 'pending' && answer.status !== 'accepted';

/** Outcome frames can be lost, so it asks, ever more rarely. A frame only cuts the wait short. */
export class Outcomes {
  readonly #waits = new Set<{ eventId: string; wake: AbortController; pushed?: Outcome }>();

  /** Without an outcome, frames may have been lost, and everyone asks again. */
  hear(outcome?: Outcome): void {
    for (const wait of this.#waits) {
      if (outcome && outcome.eventId !== wait.eventId) continue;
      wait.pushed ??= outcome;
      wait.wake.abort();
    }
  }

  async wait(eventId: string, ask: () => Promise<MaybeOutcome>, signal: AbortSignal): Promise<Outcome> {
    const wait = { eventId, wake: new AbortController(), pushed: undefined as Outcome | undefined };
    this.#waits.add(wait);
    try {
      for (let count = 0; !wait.pushed; count++) {
        wait.wake = new AbortController();
        let retryAfterMs = 0;
        try {
          const answer = await ask();
          if (isSettled(answer)) return answer;
        } catch (error) {
          if (!(error instanceof HubbubError && (isUncertain(error) || error.status === 429))) throw error;
          retryAfterMs = error.retryAfterMs ?? 0;
        }
        const woken = AbortSignal.any([signal, wait.wake.signal]);
        await sleep(retryAfterMs + backoffMs(count), woken).catch(() => signal.throwIfAborted());
      }
      return wait.pushed;
    } finally {
      this.#waits.delete(wait);
    }
  }
}
