import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { migrate } from '../../store/migrate.ts';
import { temporaryFolder, useEmptyDatabase } from '../support/databases.ts';

const current = useEmptyDatabase();
const first = { '001.do.notes.sql': 'create table notes (n integer);\ninsert into notes values (1);\n' };
const second = { ...first, '002.do.more.sql': 'insert into notes values (2)' };
const notes = async () => (await current.db.query('select n from hubbub_app.notes order by n')).map((row) => row.n);
const refusal = (message: RegExp) => ({ name: 'StartupError', message: expect.stringMatching(message) });

function release(files: Record<string, string>, name = 'notes', folderName = 'migrations') {
  const folder = join(temporaryFolder(), folderName);
  mkdirSync(folder);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
  return { name, folder };
}

test('runs each migration once, however many nodes start together', async () => {
  await Promise.all([1, 2, 3, 4].map(() => migrate(current.db, [release(first)])));
  await migrate(current.db, [release(second)]);
  expect(await notes()).toEqual([1, 2]);
});

test('each set counts its own versions', async () => {
  await migrate(current.db, [release(first), release({ '001.do.sql': 'insert into notes values (7)' }, 'my-other')]);
  expect(await notes()).toEqual([1, 7]);
});

test('a failure names its file and undoes every set', async () => {
  const migrated = migrate(current.db, [release(first), release({ '001.do.bad.sql': 'selec' }, 'other')]);
  await expect(migrated).rejects.toThrow(/001\.do\.bad\.sql failed: syntax error/);
  await expect(notes()).rejects.toMatchObject({ code: '42P01' });
});

test('an older release runs on a newer schema until a migration declares it too old', async () => {
  await migrate(current.db, [release(second)]);
  await migrate(current.db, [release(first)]);
  const third = { ...second, '003.do.break.sql': '-- breaks older releases\ninsert into notes values (3)' };
  await migrate(current.db, [release({ ...third, '004.do.sql': 'insert into notes values (4)' })]);
  await migrate(current.db, [release(third)]);
  await expect(migrate(current.db, [release(second)])).rejects.toMatchObject(
    refusal(/too old.*migration 3 of "notes"/),
  );
  expect(await notes()).toEqual([1, 2, 3, 4]);
});

test('refuses a migration that was edited after it ran, but not for its line endings', async () => {
  await migrate(current.db, [release(first)]);
  const saved = (text: string) => migrate(current.db, [release({ '001.do.notes.sql': text })]);
  await saved(first['001.do.notes.sql'].replaceAll('\n', '\r\n'));
  await expect(saved('select 1')).rejects.toMatchObject(refusal(/edited/));
});

test('reads a file that was saved with a byte order mark', async () => {
  await migrate(current.db, [release({ '001.do.notes.sql': `\uFEFF${first['001.do.notes.sql']}` })]);
  expect(await notes()).toEqual([1]);
});

test.each(['my app (copy)', '[id]', '{a,b}', '{1..3}', '*?', '!(x)+@(y)', 'back\\slash', '.hidden #1 100%'])(
  'finds its files in a folder named %s',
  async (folderName) => {
    const { name, folder } = release(first, 'notes', folderName);
    await migrate(current.db, [{ name, folder: pathToFileURL(folder) }]);
    expect(await notes()).toEqual([1]);
  },
);

test.each([
  ['a missing folder', () => [{ name: 'notes', folder: join(temporaryFolder(), 'gone') }], /Cannot read.*gone/],
  ['an empty folder', () => [release({})], /no migrations/],
  ['a misnamed file', () => [release({ ...first, '002_more.sql': 'select' })], /002_more\.sql is not named/],
  ['a path that no pattern can match', () => [release(first, 'notes', 'a\\{b,c}')], /cannot be listed/],
  ['a name that is not plain', () => [release(first, 'a"b')], /cannot name/],
  ['a name used twice', () => [release(first), release(first)], /cannot name/],
])('refuses %s', async (_, sets, message) => {
  await expect(migrate(current.db, sets())).rejects.toMatchObject(refusal(message));
});
