/** A burst is stored. The thread is behind only once every turn of its event loop has been this long for a while. */
const LONG_TURN_MS = 250;
const BEHIND_AFTER_MS = 500;
/** While it is behind, each turn takes writes only within a budget, which is steered to keep turns this short. */
const WANTED_TURN_MS = 50;
const LEAST_BUDGET_MS = 5;
const BUDGET_STEP_MS = 2;
const CAUGHT_UP_AFTER_MS = 2000;

/** Whether requests arrive faster than this thread answers them. They then queue in the kernel, where nothing bounds the wait. */
export class ThreadLoad {
  readonly #now: () => number;
  #turnBeganAt: number | undefined;
  /** The sum of the long turns that have followed one another. */
  #longMs = 0;
  #lastEndedAt = Number.NEGATIVE_INFINITY;
  #behindUntil = 0;
  #budgetMs = WANTED_TURN_MS;

  constructor(now = () => performance.now()) {
    this.#now = now;
  }

  mayTakeWrite(): boolean {
    const now = this.#now();
    if (this.#turnBeganAt === undefined) {
      this.#turnBeganAt = now;
      if (now - this.#lastEndedAt > LONG_TURN_MS) this.#longMs = 0;
      setImmediate(() => this.#endTurn(now));
    }
    if (now >= this.#behindUntil || now - this.#turnBeganAt < this.#budgetMs) return true;
    this.#behindUntil = now + CAUGHT_UP_AFTER_MS;
    return false;
  }

  #endTurn(beganAt: number): void {
    const now = this.#now();
    const turnMs = now - beganAt;
    const isLong = turnMs >= LONG_TURN_MS;
    // One long turn may be a pause of the whole process.
    if (isLong && this.#longMs >= BEHIND_AFTER_MS) this.#behindUntil = now + CAUGHT_UP_AFTER_MS;
    this.#longMs = isLong ? this.#longMs + turnMs : 0;
    this.#budgetMs =
      turnMs > WANTED_TURN_MS
        ? Math.max(this.#budgetMs / 2, LEAST_BUDGET_MS)
        : Math.min(this.#budgetMs + BUDGET_STEP_MS, WANTED_TURN_MS);
    this.#lastEndedAt = now;
    this.#turnBeganAt = undefined;
  }
}
