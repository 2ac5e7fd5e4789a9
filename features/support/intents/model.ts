import type { Guess } from '../bot/definition.ts';
import { dot, type Meaning } from './embedding/meaning.ts';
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
  /** With a model, for each intent: the weights of an embedding, and the mean embedding of its phrases. */
  byMeaning?: { weights: Float32Array; centre: Float32Array }[];
}

/** An embedding's share of a vector's squared length. The terms have the rest. */
const MEANING_SHARE = 0.6;
export const SCALES = { meaning: Math.sqrt(MEANING_SHARE), terms: Math.sqrt(1 - MEANING_SHARE) };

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

/** The same, for a confidence that is half a likeness of meaning. */
const thresholdWithMeaning = (intentCount: number, phraseCount: number) =>
  0.23 + 0.15 / Math.sqrt(Math.max(intentCount, 6)) + 0.026 * Math.log(phraseCount);

const MAX_NEAR = 5;
/** With this many phrases an intent, likeness to their centre ranks as well as the trained weights do. */
const EVEN_AT_PHRASES = 8;

export interface Classified extends Required<Guess> {
  /** The likeliest intents, even if none is likely enough. */
  near: string[];
}

export class Model {
  readonly #trained: Trained;
  readonly #termIds: Map<string, number>;
  readonly #threshold: number | undefined;
  readonly #likenessShare: number;

  constructor(trained: Trained, threshold?: number) {
    this.#trained = trained;
    this.#termIds = new Map(trained.terms.map((term, id) => [term, id]));
    this.#threshold = threshold;
    const phrasesEach = trained.phraseCounts.reduce((sum, count) => sum + count, 0) / trained.intents.length;
    this.#likenessShare = EVEN_AT_PHRASES / (EVEN_AT_PHRASES + phrasesEach);
  }

  classify(text: string, meaning?: Meaning): Classified {
    const { intents, phraseCounts, byMeaning } = this.#trained;
    const ranks = this.#scoreTerms(text);
    const confidences = ranks.slice();
    const hasMeaning = meaning !== undefined && byMeaning !== undefined;
    if (hasMeaning) {
      for (const [id, { weights, centre }] of byMeaning.entries()) {
        const score = SCALES.terms * (ranks[id] as number) + SCALES.meaning * dot(weights, meaning);
        const likeness = dot(centre, meaning);
        ranks[id] = score + this.#likenessShare * (likeness - score);
        confidences[id] = (score + likeness) / 2;
      }
    }
    const thresholdOf = (id: number) =>
      this.#threshold ?? (hasMeaning ? thresholdWithMeaning : defaultThreshold)(intents.length, phraseCounts[id] ?? 1);
    const order = [...ranks.keys()]
      .filter((id) => (ranks[id] as number) > 0)
      .sort((a, b) => (ranks[b] as number) - (ranks[a] as number));
    const [bestId = -1] = order;
    const best = Math.max(confidences[bestId] ?? 0, 0);
    const isNear = (id: number) => (confidences[id] as number) > Math.max(best, thresholdOf(id)) / 2;
    return {
      intent: best > thresholdOf(bestId) ? (intents[bestId] ?? null) : null,
      confidence: Math.min(best, 1),
      near: order
        .slice(0, MAX_NEAR)
        .filter(isNear)
        .flatMap((id) => intents[id] ?? []),
    };
  }

  #scoreTerms(text: string): Float32Array {
    const { intents, rarities, starts, intentIds, weights } = this.#trained;
    const { ids, values } = toVector(termsOf(text), this.#termIds, rarities);
    const scores = new Float32Array(intents.length);
    for (const [index, id] of ids.entries()) {
      const value = values[index] as number;
      for (let at = starts[id] as number, end = starts[id + 1] as number; at < end; at++) {
        (scores[intentIds[at] as number] as number) += value * (weights[at] as number);
      }
    }
    return scores;
  }
}
