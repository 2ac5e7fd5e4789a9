import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/databases.ts';

const QUERY = "export const query = 'select from hubbub.entries';";
const PLANTED = {
  'store/own.ts': QUERY,
  'ingress/stray.ts': QUERY,
  'api/upward.ts': "import '../ingress/stray.ts';",
  'processor/one.ts': "import './other.ts';",
  'processor/other.ts': "import './one.ts';",
};

test('the linter refuses a query outside the store, an import that points up, and a cycle', () => {
  const folder = temporaryFolder();
  for (const file of ['biome.json', '.gitignore', 'scripts/engine-sql.grit']) cpSync(file, join(folder, file));
  for (const [file, code] of Object.entries(PLANTED)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), code);
  }
  const { stdout } = spawnSync(resolve('node_modules/.bin/biome'), ['lint', '--reporter=github'], {
    cwd: folder,
    encoding: 'utf8',
  });
  const found = [...stdout.matchAll(/^::error title=(.+?),file=(.+?),/gm)].map(
    ([, rule, file]) => `${relative(folder, file)} ${rule}`,
  );
  expect(found.sort()).toEqual([
    'api/upward.ts lint/style/noRestrictedImports',
    'ingress/stray.ts plugin',
    'processor/one.ts lint/suspicious/noImportCycles',
    'processor/other.ts lint/suspicious/noImportCycles',
  ]);
});
