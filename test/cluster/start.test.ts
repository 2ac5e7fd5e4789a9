import { afterAll, beforeAll, expect, test } from 'vitest';
import { Hubbub } from '../support/hubbub.ts';
import { runCommand } from '../support/node.ts';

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
