import { hash } from 'node:crypto';
import { StartupError } from '../../../index.ts';
import { type Example, Model } from './model.ts';
import { train } from './train.ts';

export interface EvaluationOptions {
  /** Trains on this many phrases of each intent. The same ones are drawn on every run. */
  phrases?: number;
  threshold?: number;
}

function draw(examples: readonly Example[], count: number): Example[] {
  const taken = new Map<string | null, number>();
  return examples
    .map((example) => ({ example, lot: hash('sha1', example.text) }))
    .sort((a, b) => (a.lot < b.lot ? -1 : 1))
    .map(({ example }) => example)
    .filter(({ intent }) => (taken.set(intent, (taken.get(intent) ?? 0) + 1).get(intent) as number) <= count);
}

function withCpuMs<Value>(work: () => Value): [Value, number] {
  const before = process.cpuUsage();
  const value = work();
  const { user, system } = process.cpuUsage(before);
  return [value, (user + system) / 1000];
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
export function evaluate(all: readonly Example[], tests: readonly Example[], options: EvaluationOptions = {}) {
  const examples = options.phrases ? draw(all, options.phrases) : all;
  const intents = new Set(examples.flatMap(({ intent }) => intent ?? []));
  const inScopeTests = tests.filter(({ intent }) => intent !== null);
  const untrained = [...new Set(inScopeTests.map(({ intent }) => intent as string))].filter(
    (name) => !intents.has(name),
  );
  if (inScopeTests.length > 0 && inScopeTests.every(({ intent }) => !intents.has(intent as string))) {
    const problem = `No intent of the test file, such as "${untrained[0]}", is in the training file.`;
    throw new StartupError(problem, 'Spell the intents alike in both.');
  }

  const [model, trainingMs] = withCpuMs(() => new Model(train(examples), options.threshold));
  const [trials, classifyingMs] = withCpuMs(() =>
    tests.map((test): Trial => ({ ...test, guess: model.classify(test.text).intent })),
  );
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
