import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { readExport } from '../../operations/backups/export-file.ts';
import { temporaryFolder } from '../support/databases.ts';
import {
  checkWorkshop,
  command,
  exportOf,
  fillWorkshop,
  install,
  queueEvents,
  restore,
  slowService,
} from '../support/export-scene.ts';
import { fixture } from '../support/hubbub.ts';
import { runCommand } from '../support/node.ts';

vi.setConfig({ testTimeout: 240_000 });
const FIRST_RELEASE = fixture('stored/0.1.0/export.jsonl.gz');
const BARE = { BARE: '1' };

test('a stopped node is exported from its folder, and restored whole', async () => {
  const service = await slowService();
  const source = await install('embedded', { ...BARE, SERVICE_URL: service.url });
  await source.addNode();
  await fillWorkshop(source);
  await queueEvents(source);
  await source.first.stop('SIGKILL');
  const path = await exportOf(source);
  expect((await command(source, ['export', path])).stderr).toContain('already exists');

  const copy = await install('embedded', { ...BARE, SERVICE_URL: service.url });
  await restore(copy, path);
  await copy.addNode();
  await checkWorkshop(copy, service);
});

test('an export that does not fit the config is refused with the remedy', async () => {
  const copy = await install('embedded', BARE);
  const refusal = async (env) => (await command(copy, ['restore', FIRST_RELEASE], env)).stderr;
  expect(await refusal({ CONFIG: '{"partitions":8}' })).toContain('Set "partitions" to 4, or add --repartition.');
  const withoutLibrary = { HUBBUB_CONFIG: fixture('workshop.ts'), CONFIG: '{"partitions":4}' };
  expect(await refusal(withoutLibrary)).toMatch(/The export has tables of the feature "(library|support)"/);
});

test('a failed export leaves no file', async () => {
  const folder = temporaryFolder();
  const { code, stderr } = await runCommand(['export', 'backup.gz'], {}, folder);
  expect([code, stderr]).toEqual([1, expect.stringContaining('There is no database in')]);
  expect(readdirSync(folder)).toEqual([]);
});

const edited = (edit: (text: string) => string) => (packed: Buffer) => gzipSync(edit(gunzipSync(packed).toString()));

test.for<[string, (packed: Buffer) => Buffer | string, string]>([
  ['half a download', (packed) => packed.subarray(0, packed.length / 2), 'is cut short'],
  ['no trailer', edited((text) => text.replace(/.*\n$/, '')), 'is cut short'],
  ['a changed byte', (packed) => Buffer.from(packed).fill(0, packed.length - 8, packed.length - 4), 'is damaged'],
  ['a changed row', edited((text) => text.replace('seeded', 'weeded')), 'its checksum does not match'],
  ['a broken line', edited((text) => text.replace('\n', '\n{\n')), 'line 2 is not JSON'],
  ['two exports in one', (packed) => Buffer.concat([packed, packed]), 'comes after the end'],
  ['a later format', edited((text) => text.replace('"hubbubExport":1', '"hubbubExport":99')), 'has format 99'],
  ['other JSON', () => gzipSync('{"comments":[]}\n'), 'is not a Hubbub export'],
  ['no lines', () => 'x'.repeat(1e6), 'is not a Hubbub export'],
  ['nothing', () => '', 'is not a Hubbub export'],
])('a file with %s is named with its cause', async ([, spoil, cause]) => {
  const path = join(temporaryFolder(), 'backup.gz');
  writeFileSync(path, spoil(readFileSync(FIRST_RELEASE)));
  await expect(readExport(path)).rejects.toThrow(new RegExp(`backup\\.gz .*${cause}`));
});

test('an export that was unpacked reads the same', async () => {
  const path = join(temporaryFolder(), 'backup.jsonl');
  writeFileSync(path, gunzipSync(readFileSync(FIRST_RELEASE)));
  expect(await readExport(path)).toEqual(await readExport(FIRST_RELEASE));
});
