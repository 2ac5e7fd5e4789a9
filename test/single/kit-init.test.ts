import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test, vi } from 'vitest';
import { init } from '../../dist/cli/commands/init.js';
import { temporaryFolder } from '../support/databases.ts';
import { CHECKOUT, linkedProject } from '../support/project.ts';

vi.spyOn(console, 'log').mockImplementation(() => {});
const read = (folder: string, name: string) => readFileSync(join(folder, name), 'utf8');
const manifestOf = (folder: string) => JSON.parse(read(folder, 'package.json'));

test('a new folder depends on the checkout that wrote it', () => {
  const folder = join(temporaryFolder(), 'new app');
  init(folder);
  const { type, dependencies } = manifestOf(folder);
  expect(type).toBe('module');
  expect(dependencies.hubbub).toMatch(/^file:/);
  expect(resolve(folder, dependencies.hubbub.slice('file:'.length))).toBe(resolve(CHECKOUT));
  expect(read(folder, '.gitignore')).toBe('node_modules\n.hubbub\n');
});

test('an existing project keeps all that it had', () => {
  const manifest = {
    type: 'commonjs',
    scripts: { start: 'node server.js' },
    dependencies: { hubbub: 'git+https://example.com/hubbub.git#v1', typescript: '5.9.2' },
  };
  const folder = linkedProject({
    'package.json': `\uFEFF${JSON.stringify(manifest, null, '\t')}`,
    'tsconfig.json': '{}',
    'server.js': '',
    '.gitignore': '/node_modules/\r\ndist',
  });
  init(folder);
  expect(manifestOf(folder)).toMatchObject(manifest);
  expect(manifestOf(folder).devDependencies).not.toHaveProperty('typescript');
  expect(read(folder, 'package.json')).toContain('\n\t"type"');
  expect(read(folder, 'tsconfig.json')).toBe('{}');
  expect(read(folder, '.gitignore')).toBe('/node_modules/\r\ndist\n.hubbub\n');
});

test.each([
  ['hubbub.config.ts', /already has hubbub\.config\.ts\. Nothing was written/],
  ['package.json', /Cannot read .*package\.json/],
])('nothing is written when %s is in the way', (name, explanation) => {
  const folder = linkedProject({ [name]: 'mine' });
  expect(() => init(folder)).toThrow(explanation);
  expect(readdirSync(folder).sort()).toEqual([name, 'node_modules'].sort());
  expect(read(folder, name)).toBe('mine');
});
