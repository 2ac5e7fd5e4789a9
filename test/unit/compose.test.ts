// Reads the files only. It needs no Docker engine and starts no container.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const compose = parse(readFileSync('compose.yaml', 'utf8'), { merge: true });
const dockerfile = readFileSync('Dockerfile', 'utf8');
const services = Object.values(compose.services);
const hubbubs = services.filter((service) => service.build);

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
  expect(services.flatMap(({ ports = [] }) => ports)).toEqual(['127.0.0.1:8080:8080', '127.0.0.1:16686:16686']);
});

test('images are pinned and have health checks', () => {
  for (const { image, healthcheck } of services.filter((service) => !service.build)) {
    expect(image).toMatch(/:\d+\.\d+/);
    expect(healthcheck.test[0]).toBe('CMD');
  }
  expect(dockerfile).toMatch(/=node:\d+\.\d+\.\d+/);
  expect(dockerfile).toMatch(/^HEALTHCHECK .*\n.*\/readyz/m);
});

test('Kafka and Postgres keep their data in volumes', () => {
  const { kafka, postgres } = compose.services;
  expect(kafka.volumes).toEqual([`kafka:${kafka.environment.KAFKA_LOG_DIRS}`]);
  expect(postgres.volumes).toEqual(['postgres:/var/lib/postgresql/data']);
  expect(Object.keys(compose.volumes)).toEqual(['kafka', 'postgres']);
});

test('Hubbub does not run as root', () => {
  expect(dockerfile.slice(dockerfile.lastIndexOf('FROM '))).toMatch(/^USER node$/m);
});
