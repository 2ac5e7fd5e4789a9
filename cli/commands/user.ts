import { writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { List } from '../../operations/admin/schemas.ts';
import type { UserItem } from '../../operations/users/export-user.ts';
import type { ErasureReport } from '../../operations/users/user-routes.ts';
import { StartupError } from '../../platform/startup-error.ts';
import { adminPath, callAdmin } from '../admin-client.ts';
import { writePrivateFile } from '../private-file.ts';
import { fields, type OutputOptions, print, printable } from '../terminal.ts';

const POLL_EVERY_MS = 500;

export async function exportUser(userId: string, path: string): Promise<void> {
  let count = 0;
  async function* lines() {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page: List<UserItem> = await callAdmin(adminPath(['users', userId, 'data'], { cursor }));
      count += page.items.length;
      yield page.items.map((item) => `${JSON.stringify(item)}\n`).join('');
      cursor = page.nextCursor;
    }
  }
  await writePrivateFile(path, (file) => writeFile(file, lines()));
  console.log(`Exported ${count} items to ${path}.`);
}

const loadErasure = (id: string) => callAdmin<ErasureReport>(adminPath(['erasures', id]));

export async function showErasure(id: string, options: OutputOptions): Promise<void> {
  const report = await loadErasure(id);
  print(report, options, () => fields(report));
}

export async function eraseUser(userId: string, options: OutputOptions & { yes?: boolean }): Promise<void> {
  if (!options.yes) throw new StartupError('An erasure cannot be undone.', 'Add --yes to go ahead.');
  let report = await callAdmin<ErasureReport>(adminPath(['users', userId, 'erase']), {});
  console.error(`It goes on without this command. To see how far it is: hubbub user erasure ${report.id}`);
  for (let told = ''; report.step !== 'finished'; report = await loadErasure(report.id)) {
    const state = printable(`At the step "${report.step}". ${report.problem ?? ''}`).trim();
    if (state !== told) console.error(state);
    told = state;
    await sleep(POLL_EVERY_MS);
  }
  print(report, options, () => fields(report));
}
