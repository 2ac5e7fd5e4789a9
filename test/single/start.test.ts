import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../support/databases.ts';
import { useHubbub } from '../support/hubbub.ts';
import { runCommand, SECRET } from '../support/node.ts';

describe('with nothing set', () => {
  const hubbub = useHubbub({ env: { HUBBUB_SECRET: '' } });

  test('start-up prints a loopback address and a curl line that works', () => {
    expect(hubbub.first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const line = /^curl .*$/m.exec(hubbub.first.output)[0];
    expect(JSON.parse(execSync(`${line} -s`, { encoding: 'utf8' })).status).toBe('applied');
  });

  test('the generated secret is private, and `hubbub token` shares it', async () => {
    expect(statSync(join(hubbub.env.HUBBUB_DATA_DIR, 'secret')).mode & 0o077).toBe(0);
    const token = (await runCommand(['token', 'ann'], hubbub.env)).stdout.trim();
    expect((await hubbub.first.request('POST', '/v1/targets/a/comments', { token, body: { text: 'a' } })).status).toBe(
      202,
    );
  });

  test('a second process on the same data is refused', async () => {
    expect(await runCommand(['start'], hubbub.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Another Hubbub process'),
    });
  });
});

const cluster = {
  KAFKA_BROKERS: '127.0.0.1:1',
  DATABASE_URL: 'postgres://me:hunter2@127.0.0.1:1/db',
  REDIS_URL: 'redis://127.0.0.1:1',
};

test.each([
  [{ PORT: 'eighty' }, 'PORT is "eighty"'],
  [{ HUBBUB_SECRET: 'short' }, 'HUBBUB_SECRET is shorter than 32 bytes'],
  [{ HUBBUB_ROLES: 'ingres' }, 'Choose from ingress, processor, projections'],
  [{ HUBBUB_ROLES: 'ingress' }, 'A single node runs every role'],
  [{ HUBBUB_CONFIG: 'missing.ts' }, 'missing.ts, which does not exist'],
  [{ DATABASE_URL: 'localhost' }, 'DATABASE_URL is not a postgres'],
  [{ DATABASE_URL: cluster.DATABASE_URL }, 'DATABASE_URL'],
  [{ KAFKA_BROKERS: cluster.KAFKA_BROKERS, HUBBUB_SECRET: SECRET }, 'A cluster also needs DATABASE_URL and REDIS_URL'],
  [cluster, 'A cluster also needs HUBBUB_SECRET'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'jaeger:4318' }, 'OTEL_EXPORTER_OTLP_ENDPOINT is not a http'],
])('a wrong setting stops the start with its name and a remedy: %j', async (env, message) => {
  const { code, stderr } = await runCommand(['start'], env, temporaryFolder());
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^hubbub: [^\n]+\. [^\n]+\.\n$/)]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain('hunter2');
});
