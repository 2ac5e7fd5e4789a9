// Makes a checkout runnable: installs and builds, each only when its inputs are newer than its output.
import { execSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const withContents = (path) =>
  statSync(path).isDirectory() ? readdirSync(path, { recursive: true }).map((name) => join(path, name)) : [path];

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', { stdio: 'inherit' });
}

const { include } = JSON.parse(readFileSync('tsconfig.build.json', 'utf8'));
const sources = [...include, 'scripts', 'package-lock.json'].flatMap(withContents);
const builtAt = modifiedAt('dist/cli/main.js');
if (sources.some((path) => modifiedAt(path) > builtAt)) await import('./build.mjs');
