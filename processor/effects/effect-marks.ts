import { createHook, executionAsyncResource } from 'node:async_hooks';
import type { TurnMarker } from '../../platform/workers/turn-marker.ts';

/** Runs effects under the marker, so that one which hangs or kills its worker is blamed, and no other. */
export class EffectMarks {
  readonly #marker: TurnMarker;
  readonly #owners = new WeakMap<object, string>();
  #current: string | undefined;
  #isFollowing = false;

  constructor(marker: TurnMarker) {
    this.#marker = marker;
  }

  run<Result>(id: string, start: () => Result): Result {
    this.#enter(id);
    try {
      return start();
    } finally {
      this.#enter(undefined);
    }
  }

  /** Also marks what runs after an `await`. That slows every promise, so it waits for a loss that nothing explains. */
  followContinuations(): void {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    createHook({
      init: (_id, _type, _trigger, resource) => {
        if (this.#current) this.#owners.set(resource, this.#current);
      },
      before: () => this.#enter(this.#owners.get(executionAsyncResource())),
      after: () => this.#enter(undefined),
    }).enable();
  }

  #enter(id: string | undefined): void {
    if (id) this.#marker.begin(id);
    else if (this.#current) this.#marker.end();
    this.#current = id;
  }
}
