// Reads the files only. It needs no Docker engine and starts no container.
import { execSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';

const compose = parse(readFileSync('compose.yaml', 'utf8'), { merge: true });
const dockerfile = readFileSync('Dockerfile', 'utf8');
const services = Object.values(compose.services);
const byDefault = services.filter(({ profiles }) => !profiles);
const hubbubs = byDefault.filter((service) => service.build);

test('each role runs once, with a secret that has no default', () => {
  expect(hubbubs.map(({ environment }) => environment.HUBBUB_ROLES)).toEqual(['ingress', 'processor', 'projections']);
  for (const { environment } of hubbubs) expect(environment.HUBBUB_SECRET).toMatch(/^\$\{HUBBUB_SECRET:\?/);
});

test('each role waits for the services that its addresses name', () => {
  for (const { environment, depends_on } of hubbubs) {
    const { KAFKA_BROKERS, DATABASE_URL, REDIS_URL, OTEL_EXPORTER_OTLP_ENDPOINT } = environment;
    const urls = [`kafka://${KAFKA_BROKERS}`, DATABASE_URL, REDIS_URL, OTEL_EXPORTER_OTLP_ENDPOINT];
    expect(urls.map((url) => new URL(url).hostname)).toEqual(Object.keys(depends_on));
    expect(Object.keys(compose.services)).toEqual(expect.arrayContaining(Object.keys(depends_on)));
  }
});

test('only the API and the traces are published, on loopback', () => {
  expect(byDefault.flatMap(({ ports = [] }) => ports)).toEqual(['127.0.0.1:8080:8080', '127.0.0.1:16686:16686']);
});

test('images are pinned and have health checks', () => {
  for (const { image, healthcheck } of services.filter((service) => !service.build)) {
    expect(image).toMatch(/:v?\d+\.\d+/);
    expect(healthcheck.test[0]).toBe('CMD');
  }
  expect(dockerfile).toMatch(/=node:\d+\.\d+\.\d+/);
  expect(dockerfile).toMatch(/^HEALTHCHECK .*\n.*\/readyz/m);
});

test('Kafka and Postgres keep their data in volumes', () => {
  const { kafka, postgres } = compose.services;
  expect(kafka.volumes).toEqual([`kafka:${kafka.environment.KAFKA_LOG_DIRS}`]);
  expect(postgres.volumes).toEqual(['postgres:/var/lib/postgresql/data']);
  expect(Object.keys(compose.volumes)).toEqual(expect.arrayContaining(['kafka', 'postgres']));
});

test('the monitoring profile scrapes every role with the token that it writes, and stays on loopback', () => {
  const { prometheus, grafana, 'metrics-token': writer } = compose.services;
  for (const { profiles } of [prometheus, grafana, writer]) expect(profiles).toEqual(['monitoring']);
  expect([...prometheus.ports, ...grafana.ports]).toEqual(['127.0.0.1:9090:9090', '127.0.0.1:3000:3000']);
  const mounted = [...prometheus.volumes, ...grafana.volumes].map((volume) => volume.split(':')[0]);
  for (const source of mounted) expect(source in compose.volumes || existsSync(source), source).toBe(true);

  const [job] = parse(readFileSync('ops/prometheus/prometheus.yml', 'utf8')).scrape_configs;
  expect(job.dns_sd_configs[0].names.map((name) => compose.services[name])).toEqual(hubbubs);
  const tokenFolder = prometheus.volumes.find((volume) => volume.startsWith('metrics-token:')).split(':')[1];
  expect(writer.volumes).toEqual(['metrics-token:/data']);
  expect(writer.command.at(-1).split('> /data')[1]).toBe(job.authorization.credentials_file.replace(tokenFolder, ''));
});

test('Hubbub does not run as root', () => {
  expect(dockerfile.slice(dockerfile.lastIndexOf('FROM '))).toMatch(/^USER node$/m);
});

test("the docs' first step keeps the secret where every later `docker compose` finds it, and never replaces it", () => {
  const folder = mkdtempSync(join(tmpdir(), 'hubbub-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [line] = /^.*openssl rand.*$/m.exec(readFileSync('docs/deployment.md', 'utf8').split('## Compose')[1]);
  expect(readFileSync('compose.yaml', 'utf8')).toContain(line);
  const follow = () => execSync(`${line}; cat .env`, { cwd: folder, encoding: 'utf8' });
  const written = follow();
  expect([written, follow()]).toEqual([expect.stringMatching(/^HUBBUB_SECRET=[0-9a-f]{64}\n$/), written]);
});
