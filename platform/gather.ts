const BUSY_ITEMS = 32;

/**
 * The one batching rule: the more items a batch had, the longer the next one gathers, from no wait after a single item
 * to its stage's longest after 32 more. Every batch has a fixed cost, so load buys fewer of them and a quiet node never waits.
 */
export const gatherMs = (itemCount: number, longestMs: number): number =>
  longestMs * Math.min(1, Math.max(0, itemCount - 1) / BUSY_ITEMS);
