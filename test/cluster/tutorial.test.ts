// Follows docs/tutorial.md block by block. package-install.test.ts covers the installing, which links replace here.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { seedEmbedded } from '../support/databases.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { HubbubNode } from '../support/node.ts';
import { CHECKOUT, linkedProject, shell } from '../support/project.ts';
import { requireServices, services } from '../support/services.ts';

const blocksOf = (page: string) =>
  [...readFileSync(join(CHECKOUT, 'docs', page), 'utf8').matchAll(/^```(\w+)\n(.*?)^```/gms)].map(
    ([, language, text]) => ({ language, text }),
  );

test('the tutorial leads to a durable, tested, traced actor', { timeout: 600_000 }, async () => {
  await requireServices();
  const folder = linkedProject();
  await seedEmbedded(join(folder, '.hubbub'));
  const serviceName = unique('tutorial');
  const node = new HubbubNode({ PORT: '0', OTEL_SERVICE_NAME: serviceName }, folder);
  const kill = async () => void (node.url && (await node.stop('SIGKILL')));
  onTestFinished(kill);
  const outputs: string[] = [];

  for (const { language, text } of blocksOf('tutorial.md')) {
    if (language === 'ts') {
      writeFileSync(join(folder, /^\/\/ (\S+)/.exec(text)[1]), text);
    } else if (language === 'json') {
      expect(JSON.parse(outputs.at(-1))).toMatchObject(JSON.parse(text));
    } else if (text.endsWith('npm start\n')) {
      await kill();
      await node.start(
        text.includes('OTEL_EXPORTER_OTLP_ENDPOINT=') ? { OTEL_EXPORTER_OTLP_ENDPOINT: services.otlpEndpoint } : {},
      );
    } else {
      const lines = text.replaceAll(/^(mkdir|npm install|docker) .*\n|^npm install\n/gm, '');
      const port = node.url && new URL(node.url).port;
      outputs.push(await shell(lines.replaceAll(':8080', `:${port}`), folder, { PORT: port }));
    }
  }

  expect(outputs.find((output) => output.includes('hammer'))).toContain('ann');
  expect(outputs.join()).toMatch(/pass 2\b/);
  await eventually(async () => {
    const { data } = await (await fetch(`${services.jaegerQueryUrl}/api/traces?service=${serviceName}`)).json();
    expect(data.map(({ spans }) => spans.map(({ operationName }) => operationName).sort())).toContainEqual([
      'POST /v1/actors/auction/:key/bid',
      'process auction.bid',
      'wait log',
    ]);
  }, 60_000);
});

test('the whole definitions in the reference pages compile', { timeout: 300_000 }, async () => {
  const definitions = (page: string, start: RegExp) =>
    blocksOf(page).flatMap(({ language, text }) => (language === 'ts' && start.test(text) ? [text] : []));
  const [cart, member] = definitions('actors.md', /^import /);
  const imports = `import { type ChannelRule, type Check, defineConfigurableFeature, defineFeature, defineMetric,
    defineRoute, defineWrite, problem, Type } from 'hubbub'; import { cart } from './cart.ts';`;
  const parts = definitions('features.md', /^const /);
  expect(parts).toHaveLength(6);
  const folder = linkedProject({ 'cart.ts': cart, 'member.ts': member, 'carts.ts': imports + parts.join('') });
  await shell('npx --no -- hubbub init && npm run typecheck', folder);
});
