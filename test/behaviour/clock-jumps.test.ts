// The machine's clock starts two days ahead and is then corrected. The embedded database shares it, and Postgres does not.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { eventually, tokenFor, useHubbub } from '../support/hubbub.ts';

const HOUR_MS = 3_600_000;
const folder = mkdtempSync(join(tmpdir(), 'hubbub-clock-'));
afterAll(() => rmSync(folder, { recursive: true }));
const setClock = (aheadMs) => writeFileSync(join(folder, 'shift'), String(aheadMs));
setClock(48 * HOUR_MS);
const shifter = fileURLToPath(new URL('../../loadtest/chaos/shifted-clock.cjs', import.meta.url));
const hubbub = useHubbub({
  nodeCount: 1,
  env: { NODE_OPTIONS: `--require ${JSON.stringify(shifter)}`, CHAOS_CLOCK_FILE: join(folder, 'shift') },
});

const token = tokenFor('ann', { exp: Math.floor(Date.now() / 1000) + 100 * 3600 });
const write = (method, path, options) => hubbub.first.settle(method, path, { token, ...options });
const read = async (path) => (await hubbub.first.get(path, { token })).body;

test('a clock that was ahead shortens no outcome and dates no later write, and its jump is logged', async () => {
  const { id } = await write('POST', '/v1/targets/t/comments', { body: { text: 'from the future' } });
  const like = `/v1/comments/${id}/like`;
  await write('PUT', like);
  await write('DELETE', like);
  const logged = hubbub.first.output.length;
  setClock(0);
  await eventually(() => expect(hubbub.first.output.slice(logged)).toContain('clock jumped'));

  const keyed = { headers: { 'idempotency-key': 'once' } };
  const { eventId } = await write('PUT', like, keyed);
  await write('DELETE', like);
  const reply = await write('POST', '/v1/targets/t/comments', { body: { text: 'from today', parentId: id } });
  expect(Math.abs(Date.parse((await read(`/v1/comments/${reply.id}`)).createdAt) - Date.now())).toBeLessThan(HOUR_MS);

  // Upkeep runs as a node starts. This start is two days ahead again.
  setClock(48 * HOUR_MS);
  await hubbub.restart('SIGTERM');
  await write('POST', '/v1/targets/t/comments', { body: { text: 'a later event', parentId: id } });
  await hubbub.restart('SIGTERM');
  await write('PUT', like, keyed);
  expect((await read(`/v1/events/${eventId}`)).status).toBe('applied');
  expect((await read(`/v1/comments/${id}`)).likeCount).toBe(0);
}, 120_000);
