import { expect, test } from 'vitest';
import { fixture } from '../support/hubbub.ts';
import { runCommand } from '../support/node.ts';

const evaluate = (...args: string[]) => runCommand(['intents', 'eval', fixture('intents-train.csv'), ...args], {});

test('it prints accuracy, out-of-scope recall and the most confused pairs', async () => {
  const { stdout } = await evaluate(fixture('intents-test.json'));
  expect(stdout).toMatch(/Accuracy +80\.0%.*Out-of-scope recall +100\.0%.*change_address -> reset_password/s);
});

test('with --json, accuracy is a fraction', async () => {
  expect(JSON.parse((await evaluate(fixture('intents-test.json'), '--json')).stdout).accuracy).toBe(0.8);
});

test('a missing file is named', async () => {
  expect(await evaluate('missing.csv')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^hubbub: missing.csv/),
  });
});
