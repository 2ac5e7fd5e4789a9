// A linear support vector machine with squared hinge loss, trained by dual coordinate descent with shrinking
// (Hsieh et al., 2008). It has no bias, and aims at 1 for an intent's own phrases and at 0 or less for all others.
// A text that shares nothing with the phrases therefore scores 0, however many intents there are.

export interface SparseVector {
  ids: Int32Array;
  values: Float32Array;
}

const MAX_PASSES = 40;
const TOLERANCE = 0.02;

function dot(weights: Float32Array, { ids, values }: SparseVector): number {
  let sum = 0;
  for (let at = 0; at < ids.length; at++) sum += (weights[ids[at] as number] as number) * (values[at] as number);
  return sum;
}

function addScaled(weights: Float32Array, { ids, values }: SparseVector, factor: number): void {
  for (let at = 0; at < ids.length; at++) (weights[ids[at] as number] as number) += factor * (values[at] as number);
}

/** Seeded, so that every worker trains the same model. */
function shuffler(): (items: Int32Array, count: number) => void {
  let seed = 1;
  return (items, count) => {
    for (let at = count - 1; at > 0; at--) {
      seed = (seed * 48_271) % 2_147_483_647;
      const other = seed % (at + 1);
      const item = items[at] as number;
      items[at] = items[other] as number;
      items[other] = item;
    }
  };
}

/** Fills `weights` so that they tell the vectors for which `isOwn` holds from the rest. Vectors have length 1. */
export function separate(
  vectors: readonly SparseVector[],
  isOwn: (index: number) => boolean,
  costs: { own: number; other: number },
  weights: Float32Array,
): void {
  weights.fill(0);
  const multipliers = new Float32Array(vectors.length);
  const order = Int32Array.from(vectors.keys());
  const shuffle = shuffler();
  let activeCount = order.length;
  let shrinkAbove = Number.POSITIVE_INFINITY;

  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const sawAll = activeCount === order.length;
    let worst = 0;
    shuffle(order, activeCount);
    for (let at = 0; at < activeCount; at++) {
      const index = order[at] as number;
      const vector = vectors[index] as SparseVector;
      const multiplier = multipliers[index] as number;
      const own = isOwn(index);
      const ridge = 0.5 / (own ? costs.own : costs.other);
      const score = dot(weights, vector);
      const gradient = (own ? score - 1 : -score) + ridge * multiplier;
      if (multiplier === 0 && gradient >= 0) {
        if (gradient <= shrinkAbove) continue;
        order[at--] = order[--activeCount] as number;
        order[activeCount] = index;
        continue;
      }
      worst = Math.max(worst, Math.abs(gradient));
      const next = Math.max(multiplier - gradient / (1 + ridge), 0);
      multipliers[index] = next;
      addScaled(weights, vector, own ? next - multiplier : multiplier - next);
    }
    if (worst < TOLERANCE && sawAll) return;
    if (worst < TOLERANCE) activeCount = order.length;
    shrinkAbove = TOLERANCE;
  }
}
