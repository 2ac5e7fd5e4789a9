/**
 * The nth of a fixed sequence of ranks below `count`. Rank r comes about 1/(r + 1) as often as rank 0, which is Zipf's law.
 * Multiples of the golden ratio cover the range evenly without a random source.
 */
export const skewedRank = (index: number, count: number): number =>
  Math.floor((count + 1) ** ((index * 0.6180339887498949) % 1)) - 1;
