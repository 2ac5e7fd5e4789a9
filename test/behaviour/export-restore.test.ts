import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { command, exportOf, install, restore } from '../support/export-scene.ts';
import { eventually, isCluster, tokenFor } from '../support/hubbub.ts';
import { MAIN } from '../support/node.ts';
import { workshopOf } from '../support/workshop.ts';

vi.setConfig({ testTimeout: 240_000 });
const mode = isCluster ? 'cluster' : 'embedded';
const BARE = { BARE: '1' };

test('an export under load holds each accepted event once, and a killed restore is finished by the next', async () => {
  const source = await install(mode, BARE);
  await source.addNode();
  const { post, ask } = workshopOf(source);
  const names = Array.from({ length: 5000 }, (_, index) => `name ${index}`);
  await ask('ledger', 'wide', 'add', { names: names.slice(0, 2500), amount: 1 });
  await ask('ledger', 'wide', 'add', { names: names.slice(2500), amount: 1 });
  let acceptedCount = 0;
  let isExported = false;
  const writing = (async () => {
    while (!isExported && acceptedCount < 5000) {
      const { status } = await post('ledger', 'from', 'forward', { to: 'to', texts: [String(acceptedCount)] });
      if (status === 202) acceptedCount++;
    }
  })();
  await eventually(() => expect(acceptedCount).toBeGreaterThan(20));
  const acceptedBefore = acceptedCount;
  const path = await exportOf(source).finally(() => (isExported = true));
  await writing;
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await source.first.get('/v1/admin/export')).status).toBe(401);
  expect((await source.first.get('/v1/admin/export', { token: tokenFor('s', { roles: ['service'] }) })).status).toBe(
    403,
  );
  const another = await exportOf(source, { HUBBUB_URL: source.first.url });
  await source.first.stop();

  const copy = await install(mode, BARE);
  for (const step of ['Loading the tables', 'Building the projection']) {
    const child = spawn(process.execPath, [MAIN, 'restore', path], { env: copy.env });
    child.stderr.on('data', (text) => String(text).includes(step) && child.kill('SIGKILL'));
    expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
    expect((await command(copy, ['start'])).stderr).toContain('A restore into this database has not finished.');
  }
  expect((await command(copy, ['restore', another])).stderr).toContain('an unfinished restore of another export');
  await restore(copy, path);
  expect((await command(copy, ['restore', path])).stderr).toContain('a restore replaces nothing');

  await copy.addNode();
  const restored = workshopOf(copy);
  expect(await restored.sql('select sum(total)::int as total from totals')).toEqual([{ total: 5000 }]);
  await restored.ask('ledger', 'from', 'forward', { to: 'to', texts: ['end'] });
  await eventually(async () => expect((await restored.notes('ledger', 'to')).at(-1)).toBe('end'));
  const notes = (await restored.notes('ledger', 'to')).slice(0, -1);
  expect(notes.length).toBeGreaterThanOrEqual(acceptedBefore);
  expect(notes).toEqual(notes.map((_, index) => String(index)));
});
