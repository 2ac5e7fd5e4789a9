// The phrases here and in the fixtures are model-written.
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluate } from '../../features/support/intents/evaluate.ts';
import { readLabelled } from '../../features/support/intents/labelled.ts';
import { Model } from '../../features/support/intents/model.ts';
import { asksOf, wholeAndParts } from '../../features/support/intents/parts.ts';
import { train } from '../../features/support/intents/train.ts';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const examples = readLabelled(fixture('intents-train.csv'), 'train');
const tests = readLabelled(fixture('intents-test.json'), 'test');
const model = new Model(train(examples));

test('it knows new wordings in English and Chinese, is unsure of the rest, and the report names the confusion', async () => {
  expect(await evaluate(examples, tests)).toMatchObject({
    accuracy: 0.8,
    outOfScopeRecall: 1,
    confused: [{ expected: 'change_address', got: 'reset_password', count: 1 }],
  });
});

test('being unsure counts against accuracy, and --phrases limits each intent', async () => {
  expect(await evaluate(examples, tests, { threshold: 1.5, phrases: 2 })).toMatchObject({
    accuracy: 0,
    trainingCount: 6,
  });
});

test('a test file with other intents is refused', async () => {
  await expect(evaluate(examples, [{ text: 'hi', intent: 'other' }])).rejects.toThrow(
    /"other", is in the training file/,
  );
});

test('out-of-scope phrases teach it what to leave alone', () => {
  const taught = new Model(train([...examples, { text: 'what time do you eat', intent: null }]));
  expect([model, taught].map((one) => one.classify('what time do you eat').intent)).toEqual(['opening_hours', null]);
});

test('letter case, width and punctuation change nothing', () => {
  expect(model.classify('ＦＯＲＧＯＴ my Password!!')).toEqual(model.classify('forgot my password'));
});

test('every worker trains the same model', () => {
  expect(train(examples)).toEqual(train(examples));
});

test('any text gets a confidence from 0 to 1', () => {
  const isSane = (text: string) => model.classify(text).confidence >= 0 && model.classify(text).confidence <= 1;
  fc.assert(fc.property(fc.string({ unit: 'grapheme', maxLength: 300 }), isSane), { seed: 1 });
});

test.each([
  ['I forgot my password, and when do you close?', ['reset_password', 'opening_hours']],
  ['我忘记密码了，另外你们几点开门', ['reset_password', 'opening_hours']],
  ['It is raining and I forgot my password', ['reset_password']],
  ['penguins and walruses', []],
])('%s asks for %j', (text, intents) => {
  const texts = wholeAndParts(text);
  const guesses = texts.map((part) => model.classify(part));
  expect(asksOf(texts, guesses).map(({ intent }) => intent)).toEqual(intents);
});
