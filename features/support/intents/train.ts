import { inWords } from '../bot/titles.ts';
import type { Embedder } from './embedding/embedder.ts';
import { type Meaning, toUnit } from './embedding/meaning.ts';
import { type Example, SCALES, type Trained, toVector } from './model.ts';
import { type SparseVector, separate } from './svm.ts';
import { termsOf } from './terms.ts';

/** Raise it with any change to the terms, the training or the shape of Trained, and stored models are replaced. */
export const TRAINING_VERSION = 3;
const COSTS = { own: 3, other: 1.5 };
/** Weights nearer to 0 are most of the model, and decide nothing. */
const LEAST_WEIGHT = 0.005;

/** `card_arrival` and `orderStatus` are phrases too. A name with a colon is generated. */
function nameAsPhrase(intent: string | null): Example[] {
  if (!intent || /[:\d]/.test(intent)) return [];
  return [{ intent, text: inWords(intent) }];
}

function indexTerms(examples: readonly Example[]) {
  const counts = new Map<string, number>();
  for (const { text } of examples)
    for (const term of termsOf(text).keys()) counts.set(term, (counts.get(term) ?? 0) + 1);
  const rarity = (count: number) => Math.sqrt(1 + Math.log((1 + examples.length) / (1 + count)));
  const terms = [...counts.keys()];
  const termIds = new Map(terms.map((term, id) => [term, id]));
  return { terms, termIds, rarities: Float32Array.from([...counts.values(), 0], rarity) };
}

/** From one list of weights for each intent to one for each term, which is how a text looks them up. */
function byTerm(columns: readonly { ids: Uint32Array; values: Float32Array }[], termCount: number) {
  const starts = new Uint32Array(termCount + 1);
  for (const { ids } of columns) for (const id of ids) (starts[id + 1] as number)++;
  for (let id = 0; id < termCount; id++) (starts[id + 1] as number) += starts[id] as number;
  const next = starts.slice();
  const intentIds = new Uint32Array(starts[termCount] as number);
  const weights = new Float32Array(intentIds.length);
  for (const [intentId, { ids, values }] of columns.entries()) {
    ids.forEach((id, index) => {
      const at = (next[id] as number)++;
      intentIds[at] = intentId;
      weights[at] = values[index] as number;
    });
  }
  return { starts, intentIds, weights };
}

/** An embedding's dimensions follow the terms. */
function withMeaning(vector: SparseVector, meaning: Meaning, termCount: number): SparseVector {
  if (!meaning) return vector;
  return {
    ids: Int32Array.from([...vector.ids, ...Array.from(meaning.keys(), (at) => termCount + at)]),
    values: Float32Array.from([
      ...vector.values.map((value) => value * SCALES.terms),
      ...meaning.map((value) => value * SCALES.meaning),
    ]),
  };
}

function centreOf(meanings: readonly Meaning[], size: number): Float32Array {
  const sum = new Float32Array(size);
  for (const meaning of meanings) for (const [at, value] of meaning?.entries() ?? []) (sum[at] as number) += value;
  return toUnit(sum);
}

function withNames(given: readonly Example[]): Example[] {
  return [...given, ...[...new Set(given.map(({ intent }) => intent))].flatMap(nameAsPhrase)];
}

export async function trainWith(embedder: Embedder | undefined, given: readonly Example[]): Promise<Trained> {
  return train(given, await embedder?.embed(withNames(given).map(({ text }) => text)));
}

/** Out-of-scope phrases are one more intent, which has no name. */
export function train(given: readonly Example[], meanings: readonly Meaning[] = []): Trained {
  const phraseCounts = new Map<string | null, number>();
  for (const { intent, isBackground } of given) {
    if (!isBackground) phraseCounts.set(intent, (phraseCounts.get(intent) ?? 0) + 1);
  }
  const intents = [...phraseCounts.keys()];
  const examples = withNames(given);
  const { terms, termIds, rarities } = indexTerms(examples);
  const vectors = examples.map(({ text }, index) =>
    withMeaning(toVector(termsOf(text), termIds, rarities), meanings[index], terms.length),
  );
  const intentIds = new Map(intents.map((intent, id) => [intent, id]));
  const labels = Int32Array.from(examples, ({ intent, isBackground }) =>
    isBackground ? -1 : (intentIds.get(intent) as number),
  );

  const size = meanings.find(Boolean)?.length ?? 0;
  const weights = new Float32Array(terms.length + size);
  const byMeaning: Trained['byMeaning'] = size > 0 ? [] : undefined;
  const columns = intents.map((_, intentId) => {
    separate(vectors, (index) => labels[index] === intentId, COSTS, weights);
    const own = meanings.filter((_, index) => labels[index] === intentId);
    byMeaning?.push({ weights: weights.slice(terms.length), centre: centreOf(own, size) });
    const kept: number[] = [];
    for (let id = 0; id < terms.length; id++) if (Math.abs(weights[id] as number) >= LEAST_WEIGHT) kept.push(id);
    return { ids: new Uint32Array(kept), values: new Float32Array(kept.map((id) => weights[id] as number)) };
  });
  return {
    intents,
    phraseCounts: [...phraseCounts.values()],
    terms,
    rarities,
    byMeaning,
    ...byTerm(columns, terms.length),
  };
}
