// Needs `prometheus` and `promtool` on the PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { eventually, Hubbub } from '../support/hubbub.ts';
import { freePorts } from '../support/kafka-brokers.ts';
import { adminToken, operatorOf, shadowOptions } from '../support/operator.ts';
import { startService } from '../support/workshop.ts';

const read = (path) => readFileSync(path, 'utf8');
const rules = parse(read('ops/prometheus/alerts.yml')).groups.flatMap((group) => group.rules);
const targets = JSON.parse(read('ops/grafana/dashboards/hubbub.json')).panels.flatMap(({ targets = [] }) => targets);
const promtool = (args, input?) => execFileSync('promtool', args, { input, encoding: 'utf8' });

const hubbub = new Hubbub();
const { ask, post, command } = operatorOf(hubbub);
const service = await startService(() => [200]);
const [port] = await freePorts(1);
let prometheus;

async function query(expression) {
  const response = await fetch(`http://127.0.0.1:${port}/api/v1/query?query=${encodeURIComponent(expression)}`);
  const { error, data } = await response.json();
  expect(error, expression).toBeUndefined();
  return data.result;
}

beforeAll(async () => {
  await hubbub.prepare(shadowOptions({}, { SERVICE_URL: service.url }));
  await Promise.all(['ingress', 'processor', 'projections'].map((role) => hubbub.addNode({ HUBBUB_ROLES: role })));

  // The shipped config, with these nodes and a faster pace.
  const config = parse(read('ops/prometheus/prometheus.yml'));
  const [job] = config.scrape_configs;
  config.global = { scrape_interval: '2s', evaluation_interval: '2s' };
  config.rule_files = config.rule_files.map((file) => resolve('ops/prometheus', file));
  job.authorization.credentials_file = join(hubbub.folder, 'token');
  job.dns_sd_configs = [];
  job.static_configs = [{ targets: hubbub.nodes.map(({ url }) => new URL(url).host) }];
  writeFileSync(job.authorization.credentials_file, (await command('metrics-token')).stdout);
  writeFileSync(join(hubbub.folder, 'prometheus.yml'), stringify(config));
  const flags = ['--config.file=prometheus.yml', '--storage.tsdb.path=tsdb', `--web.listen-address=127.0.0.1:${port}`];
  prometheus = spawn('prometheus', flags, { cwd: hubbub.folder, stdio: 'ignore' });
  await once(prometheus, 'spawn');

  await ask('ledger', 'a', 'add', { names: ['a'], amount: 1 });
  await ask('errand', 'a', 'call', { effect: 'plain', texts: ['a'] });
  await post('ledger', 'a', 'misbehave', { how: 'exit' });
  await hubbub.first.get('/totals/a');
  await eventually(
    async () =>
      expect((await hubbub.first.get('/v1/admin/status', { token: adminToken })).body.counts.deadLetters).toBe(1),
    120_000,
  );
}, 300_000);

afterAll(async () => {
  if (prometheus?.kill('SIGKILL')) await once(prometheus, 'exit');
  service.close();
  await hubbub.destroy();
});

test('promtool accepts the config and the rules, and their unit tests pass', () => {
  expect(promtool(['check', 'config', '--syntax-only', 'ops/prometheus/prometheus.yml'])).toContain('SUCCESS');
  expect(promtool(['check', 'rules', 'ops/prometheus/alerts.yml'])).toContain('SUCCESS');
  expect(promtool(['test', 'rules', 'ops/prometheus/alerts.test.yml'])).toContain('SUCCESS');
});

test('each alert is unit-tested and has its entry in the runbook', () => {
  for (const { alert, annotations } of rules.filter((rule) => rule.alert)) {
    expect(annotations.runbook).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
    expect(read('docs/runbook.md')).toContain(`\n## ${alert}\n`);
    expect(read('ops/prometheus/alerts.test.yml')).toContain(`- alertname: ${alert}\n`);
  }
});

test("every role's metrics pass promtool's lint, and are in the manual", async () => {
  for (const node of hubbub.nodes) {
    const { body } = await node.get('/metrics', { token: adminToken });
    promtool(['check', 'metrics'], body);
    for (const [, name] of body.matchAll(/^# TYPE (\S+)/gm))
      expect(read('docs/operations.md')).toContain(`\`${name}\``);
  }
});

test('Prometheus scrapes every role', async () => {
  await eventually(async () => expect(await query('up == 1')).toHaveLength(3), 50_000);
});

test('each query of the dashboard finds series, with the labels that its legend uses', async () => {
  expect(targets.length).toBeGreaterThan(30);
  for (const { expr, legendFormat } of targets) {
    const expression = expr.replaceAll('$job', 'hubbub').replaceAll('$__rate_interval', '1m');
    const labels = [...legendFormat.matchAll(/{{(\w+)}}/g)].map(([, label]) => label);
    await eventually(async () => {
      const [series] = await query(expression);
      expect(series, expression).toBeDefined();
      expect(Object.keys(series.metric), expression).toEqual(expect.arrayContaining(labels));
    }, 40_000);
  }
}, 120_000);

test('each rule finds series once its threshold is taken away, and the dead letter raises its alert', async () => {
  // This app has no consumer or sink. streams.test.ts looks for their series.
  for (const { expr } of rules.filter(({ alert }) => alert !== 'HubbubStreamLag')) {
    const expression = expr.replaceAll(/ (>|==) [\d.]+( \* [\d.]+)?/g, '');
    await eventually(async () => expect(await query(expression), expression).not.toEqual([]));
  }
  await eventually(async () => expect(await query('ALERTS{alertname="HubbubDeadLetters"}')).toHaveLength(1));
});
