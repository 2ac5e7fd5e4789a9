import { hash } from 'node:crypto';
import { StartupError } from '../../../index.ts';
import { Embedder } from './embedding/embedder.ts';
import { type Example, Model } from './model.ts';
import { trainWith } from './train.ts';

export interface EvaluationOptions {
  /** Trains on this many phrases of each intent. The same ones are drawn on every run. */
  phrases?: number;
  threshold?: number;
  /** A sentence-embedding model's name or folder. */
  model?: string;
  onProgress?(progress: string): void;
}

function draw(examples: readonly Example[], count: number): Example[] {
  const taken = new Map<string | null, number>();
  return examples
    .map((example) => ({ example, lot: hash('sha1', example.text) }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1))
    .map(({ example }) => example)
    .filter(({ intent }) => (taken.set(intent, (taken.get(intent) ?? 0) + 1).get(intent) as number) <= count);
}

/** It counts the model's process too. */
async function withCpuMs<Value>(embedder: Embedder | undefined, work: () => Promise<Value>): Promise<[Value, number]> {
  const [before, modelBeforeMs] = [process.cpuUsage(), embedder?.cpuMs ?? 0];
  const value = await work();
  const { user, system } = process.cpuUsage(before);
  return [value, (user + system) / 1000 + (embedder?.cpuMs ?? 0) - modelBeforeMs];
}

type Trial = Example & { guess: string | null };

function mostConfused(trials: readonly Trial[]) {
  const pairs = new Map<string, { expected: string | null; got: string; count: number; example: string }>();
  for (const { intent, guess, text } of trials) {
    if (guess === null || guess === intent) continue;
    const key = JSON.stringify([intent, guess]);
    const pair = pairs.get(key) ?? { expected: intent, got: guess, count: 0, example: text };
    pair.count++;
    pairs.set(key, pair);
  }
  return [...pairs.values()].sort((a, b) => b.count - a.count).slice(0, 10);
}

/** Scores the built-in classifier. Being unsure about a phrase that is in scope counts as wrong. */
export async function evaluate(all: readonly Example[], tests: readonly Example[], options: EvaluationOptions = {}) {
  const examples = options.phrases ? draw(all, options.phrases) : all;
  if (examples.every(({ intent }) => intent === null)) {
    throw new StartupError('The training file has only phrases that are out of scope.', 'Give them their intents.');
  }
  const intents = new Set(examples.flatMap(({ intent }) => intent ?? []));
  const inScopeTests = tests.filter(({ intent }) => intent !== null);
  const untrained = [...new Set(inScopeTests.map(({ intent }) => intent as string))].filter(
    (name) => !intents.has(name),
  );
  if (inScopeTests.length > 0 && inScopeTests.every(({ intent }) => !intents.has(intent as string))) {
    const problem = `No intent of the test file, such as "${untrained[0]}", is in the training file.`;
    throw new StartupError(problem, 'Spell the intents alike in both.');
  }

  const embedder =
    options.model === undefined ? undefined : await Embedder.open(options.model, options.onProgress ?? (() => {}));
  const [trained, trainingMs] = await withCpuMs(embedder, () => trainWith(embedder, examples));
  const model = new Model(trained, options.threshold);
  const [trials, classifyingMs] = await withCpuMs(embedder, async () => {
    const meanings = await embedder?.embed(tests.map(({ text }) => text));
    return tests.map((test, index): Trial => ({ ...test, guess: model.classify(test.text, meanings?.[index]).intent }));
  });
  const inScope = trials.filter(({ intent }) => intent !== null);
  const outOfScope = trials.filter(({ intent }) => intent === null);
  const share = (among: Trial[], holds: (trial: Trial) => boolean) =>
    among.length > 0 ? among.filter(holds).length / among.length : null;
  return {
    accuracy: share(inScope, ({ intent, guess }) => guess === intent),
    unsure: share(inScope, ({ guess }) => guess === null),
    outOfScopeRecall: share(outOfScope, ({ guess }) => guess === null),
    intentCount: intents.size,
    trainingCount: examples.length,
    inScopeCount: inScope.length,
    outOfScopeCount: outOfScope.length,
    untrained,
    confused: mostConfused(trials),
    trainingCpuSeconds: trainingMs / 1000,
    classifyingCpuMs: classifyingMs / tests.length,
  };
}
