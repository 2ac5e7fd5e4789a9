const SMALLEST_SHARE = 1 / 4096;

/** Roughly the bytes that a batch's turns may produce. One turn may produce an eighth. */
export const MAX_BATCH_WEIGHT = 64 * 2 ** 20;

/** Thrown before a batch runs its worker out of memory, so that a smaller one is tried. */
export class BatchTooHeavy extends Error {
  override message = 'The batch produced too much. A smaller one will be tried.';
}

/** The share of a full batch to try next. Small messages can have large consequences, so it has to be found by trial. */
export class BatchBudget {
  share = 1;

  get canShrink(): boolean {
    return this.share > SMALLEST_SHARE;
  }

  failed(): void {
    this.share = Math.max(SMALLEST_SHARE, this.share / 8);
  }

  succeeded(weight: number): void {
    if (weight < MAX_BATCH_WEIGHT / 4) this.share = Math.min(1, this.share * 2);
  }
}
