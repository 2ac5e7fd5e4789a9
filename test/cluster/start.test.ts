import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../platform/database/postgres.ts';
import { silentLogger } from '../support/databases.ts';
import { eventually, Hubbub } from '../support/hubbub.ts';
import { runCommand } from '../support/node.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';

const hubbub = new Hubbub();
beforeAll(() => hubbub.prepare());
afterAll(() => hubbub.destroy());

test.each([
  ['KAFKA_BROKERS', '127.0.0.1:1'],
  ['REDIS_URL', 'redis://127.0.0.1:1'],
  ['DATABASE_URL', 'postgres://hubbub@127.0.0.1:1/hubbub'],
])('a wrong %s stops the start with its name', async (name, value) => {
  const { code, stderr } = await runCommand(['start'], { ...hubbub.env, [name]: value });
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`^hubbub: .*${name}`, 'm'))]);
});

test("a cluster's database is refused with another log, and its start prints no token", async () => {
  const node = await hubbub.addNode();
  expect(node.output).toContain(`curl ${node.url}/readyz`);
  const { code, stderr } = await runCommand(['start'], { ...hubbub.env, KAFKA_BROKERS: '', REDIS_URL: '' });
  expect([code, stderr]).toEqual([1, expect.stringContaining('would read "table"')]);
});

test('Postgres going away in the middle of a start is explained without a stack', async () => {
  const proxy = await proxyForTest(hubbub.env.DATABASE_URL);
  const db = openPostgres(hubbub.env.DATABASE_URL, { logger: silentLogger });
  onTestFinished(() => db.close());
  const { code, stderr } = await db.transaction(async (tx) => {
    await tx.script(`set local idle_in_transaction_session_timeout = 0;
      select pg_advisory_xact_lock(hashtext('hubbub'), hashtext('migrations'))`);
    const starting = runCommand(['start'], { ...hubbub.env, DATABASE_URL: proxy.url });
    const waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
    await eventually(async () => expect(await db.query(waiting)).toHaveLength(1), 40_000);
    proxy.cut();
    return starting;
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^hubbub: Cannot reach Postgres.*Start Postgres.*\n$/)]);
});
