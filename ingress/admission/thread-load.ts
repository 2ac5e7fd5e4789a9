/** A burst is stored. The thread is behind only once every round of its event loop has been this long for a while. */
const LONG_ROUND_MS = 250;
const BEHIND_AFTER_MS = 500;
/** While it is behind, each round takes writes only within a budget, which is steered to keep rounds this short. */
const WANTED_ROUND_MS = 50;
const LEAST_BUDGET_MS = 5;
const BUDGET_STEP_MS = 2;
const CAUGHT_UP_AFTER_MS = 2000;

/** Whether requests arrive faster than this thread answers them. They then queue in the kernel, where nothing bounds the wait. */
export class ThreadLoad {
  readonly #now: () => number;
  #roundBeganAt: number | undefined;
  /** The sum of the long rounds that have followed one another. */
  #longMs = 0;
  #lastEndedAt = Number.NEGATIVE_INFINITY;
  #behindUntil = 0;
  #budgetMs = WANTED_ROUND_MS;

  constructor(now = () => performance.now()) {
    this.#now = now;
  }

  mayTakeWrite(): boolean {
    const now = this.#now();
    if (this.#roundBeganAt === undefined) {
      this.#roundBeganAt = now;
      if (now - this.#lastEndedAt > LONG_ROUND_MS) this.#longMs = 0;
      setImmediate(() => this.#endRound(now));
    }
    if (now >= this.#behindUntil || now - this.#roundBeganAt < this.#budgetMs) return true;
    this.#behindUntil = now + CAUGHT_UP_AFTER_MS;
    return false;
  }

  #endRound(beganAt: number): void {
    const now = this.#now();
    const roundMs = now - beganAt;
    const isLong = roundMs >= LONG_ROUND_MS;
    // One long round may be a pause of the whole process.
    if (isLong && this.#longMs >= BEHIND_AFTER_MS) this.#behindUntil = now + CAUGHT_UP_AFTER_MS;
    this.#longMs = isLong ? this.#longMs + roundMs : 0;
    this.#budgetMs =
      roundMs > WANTED_ROUND_MS
        ? Math.max(this.#budgetMs / 2, LEAST_BUDGET_MS)
        : Math.min(this.#budgetMs + BUDGET_STEP_MS, WANTED_ROUND_MS);
    this.#lastEndedAt = now;
    this.#roundBeganAt = undefined;
  }
}
