// Stands between the engine and every effect and webhook.

import type { Effect, EffectRequest } from '../api/define-effect.ts';
import type { Clock } from '../platform/clock.ts';
import { toError } from '../platform/errors.ts';
import { TIMEOUT } from '../processor/effects/call-effect.ts';
import type { EffectTable } from '../processor/effects/effect-runner.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export type AnyEffect = Effect<unknown, unknown>;
export type Answer<Input, Result> = (input: Input, call: EffectRequest<Input>) => Result | Promise<Result>;

/** One attempt. Once it has ended, timed out or been lost in a crash, `resolve` and `reject` do nothing. */
export interface StubCall<Input, Result> extends EffectRequest<Input> {
  resolve(result: Result): void;
  reject(error: Error): void;
}

export interface Stub<Input, Result> {
  /** Every attempt so far, oldest first. */
  readonly calls: StubCall<Input, Result>[];
}

interface Stubbed extends Stub<unknown, unknown> {
  answer: Answer<unknown, unknown> | undefined;
}

/** A call that only the test can end. It is one request, unless the effect is batched. */
export interface WaitingCall {
  name: string;
  keys: string[];
  timesOutAt: number;
}

interface OpenCall extends WaitingCall {
  /** Empty while an answer of the stub's own is under way. */
  unanswered: Set<unknown>;
  abandon(error: Error): void;
}

export class Stubs {
  readonly #clock: Clock;
  readonly #runsAllForReal: boolean;
  /** By the effect or its name. */
  readonly #choices = new Map<AnyEffect | string, Stubbed | 'real'>();
  readonly #open = new Set<OpenCall>();
  /** The names of the effects that were called without a choice having been made. */
  readonly unexpected = new Set<string>();

  constructor(clock: Clock, runsAllForReal: boolean) {
    this.#clock = clock;
    this.#runsAllForReal = runsAllForReal;
  }

  stub(effect: AnyEffect | string, answer: Stubbed['answer']): Stub<unknown, unknown> {
    const stubbed: Stubbed = { answer, calls: [] };
    this.#choices.set(effect, stubbed);
    return stubbed;
  }

  runForReal(effect: AnyEffect | string): void {
    this.#choices.set(effect, 'real');
  }

  get waiting(): WaitingCall[] {
    return [...this.#open].filter(({ unanswered }) => unanswered.size > 0);
  }

  /** Stubbed calls time out by the test's clock, so that a slow machine cannot end them. */
  timeOutOverdue(): void {
    for (const call of this.#open) {
      if (call.timesOutAt > this.#clock()) continue;
      call.abandon(Object.assign(new Error('The call timed out.'), { name: TIMEOUT }));
    }
  }

  /** The effects of one engine, whose calls are lost when the signal aborts. */
  intercept(effects: EffectTable, crashed: AbortSignal): EffectTable {
    crashed.addEventListener('abort', () => {
      for (const call of this.#open) call.abandon(crashed.reason);
    });
    return new Map([...effects].map(([name, effect]) => [name, this.#standIn(name, effect, crashed)]));
  }

  #standIn(name: string, effect: AnyEffect, crashed: AbortSignal): AnyEffect {
    const choose = () => this.#choices.get(name) ?? this.#choices.get(effect) ?? (this.#runsAllForReal && 'real');
    return {
      ...effect,
      get timeoutMs() {
        return choose() === 'real' ? effect.timeoutMs : LONGEST_TIMER_MS;
      },
      runAll: (requests, signal) => {
        const choice = choose();
        if (choice === 'real') return effect.runAll(requests, AbortSignal.any([signal, crashed]));
        if (choice) return this.#call(name, effect, choice, requests);
        this.unexpected.add(name);
        return Promise.reject(new Error(`${name} has no stub.`));
      },
    };
  }

  #call(name: string, effect: AnyEffect, { answer, calls }: Stubbed, requests: EffectRequest<unknown>[]) {
    return new Promise<unknown[]>((finish, fail) => {
      const open: OpenCall = {
        name,
        keys: requests.map(({ key }) => key),
        timesOutAt: this.#clock() + effect.timeoutMs,
        unanswered: new Set(answer ? [] : requests),
        abandon: (error) => {
          this.#open.delete(open);
          fail(error);
        },
      };
      this.#open.add(open);
      const results = requests.map(
        (request) =>
          new Promise((end) => {
            const resolve = (result: unknown) => {
              open.unanswered.delete(request);
              end(result);
            };
            const reject = (error: unknown) => resolve(toError(error));
            calls.push({ ...request, resolve, reject });
            if (answer) void (async () => answer(request.input, request))().then(resolve, reject);
          }),
      );
      void Promise.all(results).then((ended) => {
        this.#open.delete(open);
        finish(ended);
      });
    });
  }
}
