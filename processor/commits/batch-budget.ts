const SMALLEST_SHARE = 1 / 4096;
/** In a backlog of quick turns, batches grow to this many times the usual size, and more of their changes merge. */
const LARGEST_SHARE = 5;
const FULL_BATCH_ITEMS = 4000;
/** All of a worker's keys wait for its batch, so one with slow handlers is kept about this short. */
const LONGEST_BUSY_MS = 500;
const SMALLEST_SHARE_FOR_TIME = 1 / 256;

/** Roughly the bytes that a batch's turns may produce. One turn may produce an eighth. */
export const MAX_BATCH_WEIGHT = 64 * 2 ** 20;

/** Thrown before a batch runs its worker out of memory, so that a smaller one is tried. */
export class BatchTooHeavy extends Error {
  override message = 'The batch produced too much. A smaller one will be tried.';
}

export interface BatchWeight {
  bytes: number;
  itemCount: number;
  /** Without the waits for the database, which a smaller batch would not shorten. */
  busyMs: number;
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

  succeeded({ bytes, itemCount, busyMs }: BatchWeight): void {
    if (busyMs > LONGEST_BUSY_MS) {
      const fitting = (Math.min(this.share, itemCount / FULL_BATCH_ITEMS) * LONGEST_BUSY_MS) / busyMs;
      this.share = Math.min(this.share, Math.max(SMALLEST_SHARE_FOR_TIME, fitting));
    } else if (bytes < MAX_BATCH_WEIGHT / 4) {
      if (this.share >= 1 && itemCount < (this.share * FULL_BATCH_ITEMS) / 2) return;
      this.share = Math.min(LARGEST_SHARE, this.share * Math.min(2, LONGEST_BUSY_MS / busyMs));
    }
  }
}
