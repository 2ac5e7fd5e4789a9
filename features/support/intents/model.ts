import type { Guess } from '../bot/definition.ts';
import type { SparseVector } from './svm.ts';
import { isVocabulary, termsOf } from './terms.ts';

export interface Example {
  text: string;
  /** Null for a phrase that is out of scope. */
  intent: string | null;
  /** It only lowers every intent's score for its words. Out-of-scope phrases also compete, and can win a text. */
  isBackground?: boolean;
}

/** Term t has a weight for intent `intentIds[i]` in `weights[i]`, for i from `starts[t]` up to `starts[t + 1]`. */
export interface Trained {
  intents: (string | null)[];
  /** For each intent. */
  phraseCounts: number[];
  terms: string[];
  /** How rare each term is. One more value at the end is for terms that no phrase has. */
  rarities: Float32Array;
  starts: Uint32Array;
  intentIds: Uint32Array;
  weights: Float32Array;
}

/** Unknown terms count towards the length, so a text scores less the less of it is known. */
export function toVector(
  terms: Map<string, number>,
  termIds: Map<string, number>,
  rarities: Float32Array,
): SparseVector {
  const ids: number[] = [];
  const values: number[] = [];
  let squares = 0;
  for (const [term, weight] of terms) {
    const id = termIds.get(term);
    const value = weight * (rarities[id ?? termIds.size] as number);
    squares += value * value * (id === undefined && isVocabulary(term) ? 2 : 1);
    if (id === undefined) continue;
    ids.push(id);
    values.push(value);
  }
  const length = Math.sqrt(squares);
  return { ids: new Int32Array(ids), values: new Float32Array(values.map((value) => value / length)) };
}

/** Stray texts score higher when few intents share out the common words, and any text does with more phrases. */
const defaultThreshold = (intentCount: number, phraseCount: number) =>
  0.07 + 0.5 / Math.sqrt(Math.max(intentCount, 6)) + 0.019 * Math.log(phraseCount);

const MAX_NEAR = 5;

export class Model {
  readonly #trained: Trained;
  readonly #termIds: Map<string, number>;
  readonly #thresholds: number[];

  constructor(trained: Trained, threshold?: number) {
    this.#trained = trained;
    this.#termIds = new Map(trained.terms.map((term, id) => [term, id]));
    this.#thresholds = trained.phraseCounts.map(
      (count) => threshold ?? defaultThreshold(trained.intents.length, count),
    );
  }

  classify(text: string): Required<Guess> & { near: string[] } {
    const { intents, rarities, starts, intentIds, weights } = this.#trained;
    const { ids, values } = toVector(termsOf(text), this.#termIds, rarities);
    const scores = new Float32Array(intents.length);
    for (const [index, id] of ids.entries()) {
      const value = values[index] as number;
      for (let at = starts[id] as number, end = starts[id + 1] as number; at < end; at++) {
        (scores[intentIds[at] as number] as number) += value * (weights[at] as number);
      }
    }
    const best = scores.reduce((most, score) => Math.max(most, score), 0);
    const bestId = scores.indexOf(best);
    const intent = best > (this.#thresholds[bestId] ?? 0) ? (intents[bestId] ?? null) : null;
    const near = [...scores.keys()]
      .filter((id) => (scores[id] as number) > Math.max(best / 2, (this.#thresholds[id] as number) / 3))
      .sort((a, b) => (scores[b] as number) - (scores[a] as number))
      .flatMap((id) => intents[id] ?? []);
    return { intent, confidence: Math.min(best, 1), near: near.slice(0, MAX_NEAR) };
  }
}
