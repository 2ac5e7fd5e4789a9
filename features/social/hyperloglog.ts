// A HyperLogLog whose registers can be stored in small blocks: the estimate needs only how many hold each value.
// The hash and the sizes are part of the stored format.
import { hash } from 'node:crypto';

/** For a standard error of 0.41%. */
const REGISTER_COUNT = 2 ** 16;
const RANK_BITS = 32;
export const BLOCK_LENGTH = 128;

/** 48 bits: 16 choose the register, and the rest give the rank. */
export const hashOf = (text: string): number => hash('sha256', text, 'buffer').readUIntBE(0, 6);

export function placeOf(hashed: number): { block: number; offset: number; rank: number } {
  const register = Math.floor(hashed / 2 ** RANK_BITS);
  const rank = Math.clz32(hashed % 2 ** RANK_BITS) + 1;
  return { block: Math.floor(register / BLOCK_LENGTH), offset: register % BLOCK_LENGTH, rank };
}

/** At each index, how many registers hold that rank. */
export const emptyHistogram = (): number[] => [REGISTER_COUNT, ...new Array<number>(RANK_BITS + 1).fill(0)];

function sigma(emptyShare: number): number {
  let sum = emptyShare;
  for (let power = emptyShare ** 2, weight = 1; power > 0; power **= 2, weight *= 2) sum += power * weight;
  return sum;
}

/** Otmar Ertl's improved estimator, which needs no bias tables. Its term for full registers matters only near 2^48. */
export function estimate(histogram: readonly number[]): number {
  const [emptyCount = REGISTER_COUNT] = histogram;
  if (emptyCount === REGISTER_COUNT) return 0;
  const filled = histogram.reduce((sum, count, rank) => (rank === 0 ? sum : sum + count / 2 ** rank), 0);
  const denominator = REGISTER_COUNT * sigma(emptyCount / REGISTER_COUNT) + filled;
  return Math.round(REGISTER_COUNT ** 2 / (2 * Math.LN2 * denominator));
}
