// Compiles the source into dist/ and copies the files that it reads at run time.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, rmSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json'], { stdio: 'inherit' });
for (const folder of ['store', 'features']) {
  cpSync(folder, `dist/${folder}`, {
    recursive: true,
    filter: (path) => path.endsWith('.sql') || statSync(path).isDirectory(),
  });
}
await import('./prebundle.mjs');
await import('./empty-database.mjs');
cpSync('cli/template', 'dist/cli/template', { recursive: true });
await import('./bundle.mjs');
chmodSync('dist/cli/main.js', 0o755);
