import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { administer, temporaryFolder } from '../support/databases.ts';
import { eventually, Hubbub, isCluster } from '../support/hubbub.ts';
import { scrape } from '../support/operator.ts';
import { workshopOf, workshopOptions } from '../support/workshop.ts';

/** What a managed service does when its disk is full. */
async function setReadOnly({ env }: Hubbub, isOn: boolean) {
  const name = new URL(env.DATABASE_URL).pathname.slice(1);
  await administer(`alter database ${name} set default_transaction_read_only = ${isOn}`);
  if (!isOn) return;
  await administer(
    `select pg_terminate_backend(pid) from pg_stat_activity where datname = '${name}' and usename = current_user`,
  );
}

test('a node whose database takes no writes is not ready, and is again once there is room', async () => {
  const flag = join(temporaryFolder(), 'full');
  const preload = fileURLToPath(new URL('../support/full-disk.cjs', import.meta.url));
  const hubbub = new Hubbub();
  onTestFinished(() => hubbub.destroy());
  const env = { NODE_OPTIONS: `--require "${preload}"`, FULL_DISK: flag };
  await hubbub.start({ ...workshopOptions({ processorWorkers: 1 }, env), onPostgres: isCluster });
  const { post, ask } = workshopOf(hubbub);
  const readiness = async () => (await hubbub.first.get('/readyz')).body;
  expect(await readiness()).toEqual({ status: 'ready' });

  if (isCluster) await setReadOnly(hubbub, true);
  else writeFileSync(flag, '');
  await eventually(async () => {
    expect((await post('ledger', 'a', 'note', { text: 'a'.repeat(900) })).status).toBeGreaterThan(202);
    expect(await readiness()).toMatchObject({ status: 503, detail: expect.stringMatching(/takes no writes/) });
  });
  expect((await post('ledger', 'a', 'note', { text: 'a'.repeat(900) })).status).not.toBe(500);
  expect((await scrape(hubbub.first))['hubbub_service_up{service="database"}']).toBe(0);

  if (isCluster) await setReadOnly(hubbub, false);
  else rmSync(flag);
  await eventually(async () => expect(await readiness()).toEqual({ status: 'ready' }));
  expect(await ask('ledger', 'b', 'note', { text: 'room again' })).toMatchObject({ status: 'applied' });
});
