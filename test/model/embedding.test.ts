// With the real runtime and a real model, which is downloaded once. All wordings are model-written.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { support } from 'hubbub/features';
import { startHubbub } from 'hubbub/testing';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { shopBot } from '../../examples/shop/bot.ts';
import { SHOP_SECRET } from '../../examples/shop/settings.ts';
import { openChat, openSession } from '../fixtures/support-customer.ts';
import { scoreWordings } from '../fixtures/support-wordings.ts';
import { eventually, fixture, Hubbub } from '../support/hubbub.ts';
import { runCommand } from '../support/node.ts';

const model = process.env.TEST_MODEL ?? 'Xenova/all-MiniLM-L6-v2';
const folder = mkdtempSync(join(tmpdir(), 'hubbub-model-'));
afterAll(() => rmSync(folder, { recursive: true }));
const knowledge = join(folder, 'faq.csv');
writeFileSync(
  knowledge,
  'question,answer\nDo you ship abroad?,Abroad.\nWhat are your opening hours?,Hours.\n运费是多少,运费。\n',
);
const BY_MEANING = 'international delivery possible?';

async function start(bot) {
  const hubbub = await startHubbub({ features: [support], support: bot }, { effects: 'real', logLevel: 'silent' });
  onTestFinished(() => hubbub.close());
  return hubbub;
}

test('an entry with one wording is found by its meaning, which words alone miss', { timeout: 600_000 }, async () => {
  const hubbub = await start({ knowledge });
  const ask = async (text) => (await openChat(hubbub, 'uma')).ask(text);
  expect(await ask(BY_MEANING)).toMatch(/not sure/);
  await hubbub.restart({ features: [support], support: { knowledge, model } });
  expect(await ask(BY_MEANING)).toBe('Abroad.');
  expect(await ask('请问运费多少')).toBe('运费。');
  expect(await ask('penguins eat fish')).toMatch(/not sure/);
  expect(await ask('我的猫在睡觉')).toMatch(/不确定/);
  expect(await ask('no human please')).toMatch(/dropped/);
  expect(await ask('🙂 '.repeat(1000))).toMatch(/not sure/);
});

test("the shop's bot understands the test wordings", async () => {
  const hubbub = await start({ ...shopBot('http://shop.invalid', SHOP_SECRET), model });
  for (const name of ['order', 'orders', 'delivery']) hubbub.stub(`supportSession.lookup-${name}`, () => 'null');
  const { en, zh } = await scoreWordings(hubbub);
  expect(en.right / en.inScope).toBeGreaterThan(0.85);
  expect(zh.right / zh.inScope).toBeGreaterThan(0.8);
});

test('a node outlives the death of its model, and leaves no process behind', async () => {
  const config = join(folder, 'config.json');
  writeFileSync(config, JSON.stringify({ processorWorkers: 1, support: { knowledge, model } }));
  const { HOME, XDG_CACHE_HOME = join(HOME, '.cache') } = process.env;
  const hubbub = await new Hubbub().start({ config, env: { XDG_CACHE_HOME } });
  onTestFinished(() => hubbub.destroy());
  const modelPid = () =>
    Number(execFileSync('pgrep', ['-P', String(hubbub.first.process.pid), '-f', 'embedding/process']));
  process.kill(modelPid(), 'SIGKILL');
  const customer = await openSession(hubbub);
  await customer.say(BY_MEANING);
  expect(await customer.replies(1)).toMatchObject([{ text: 'Abroad.' }]);
  const pid = modelPid();
  await hubbub.first.stop('SIGKILL');
  // A process whose parent is gone may linger unreaped, in the state Z.
  const stateOf = () => spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
  await eventually(() => expect(stateOf()).toMatch(/^(Z|$)/));
});

const evaluate = (name: string) =>
  runCommand(
    ['intents', 'eval', fixture('intents-train.csv'), fixture('intents-test.json'), '--json', '--model', name],
    process.env,
  );

test('the evaluation takes a model, and ends by itself', async () => {
  const { code, stdout } = await evaluate(model);
  expect(code).toBe(0);
  expect(JSON.parse(stdout).accuracy).toBeGreaterThanOrEqual(0.8);
});

test('files that are no model are named, with the remedy', async () => {
  for (const name of ['tokenizer.json', 'tokenizer_config.json', 'model.onnx']) writeFileSync(join(folder, name), '{');
  const stderr = expect.stringMatching(
    /^hubbub: The model .* are not a sentence-embedding model .* Replace or delete them/,
  );
  expect(await evaluate(folder)).toMatchObject({ code: 1, stderr });
});
