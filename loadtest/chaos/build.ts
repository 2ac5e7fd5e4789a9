// Nodes run from a copy of dist/, which a run may damage and which a new build does not disturb.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

type Patch = [file: string, find: RegExp, replacement: string];

const SCHEMA = 'store/migrations/002.do.engine.sql';

// Unique keys would otherwise refuse most of the harm by themselves, and only stall the partition.
const IGNORE_CONFLICTS: Patch[] = [
  ['platform/database/bulk.js', /onConflict = ''/, "onConflict = 'on conflict do nothing'"],
  ['store/outcomes.js', /insert\(false, ''\)/, "insert(false, 'on conflict do nothing')"],
  [SCHEMA, /,\s+primary key \(partition, commit_number\)/, ''],
];

const REMOVALS = {
  fencing: ['store/migrations/003.do.age.sql', / and \(commit_number, commit_token\) = .*\)/, ''],
  deduplication: ['processor/inputs/log-input.js', /function dropRepeats\(.*\{/, '$& return [...items];'],
} satisfies Record<string, Patch>;

export type Safeguard = keyof typeof REMOVALS;
export const SAFEGUARDS = Object.keys(REMOVALS) as Safeguard[];

export interface Build {
  main: string;
  config: string;
}

const inCheckout = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function copyBuild(folder: string, without?: Safeguard): Build {
  const dist = join(folder, 'dist');
  cpSync(inCheckout('dist'), dist, { recursive: true });
  cpSync(inCheckout('package.json'), join(folder, 'package.json'));
  symlinkSync(inCheckout('node_modules'), join(folder, 'node_modules'));
  for (const [file, find, replacement] of without ? [REMOVALS[without], ...IGNORE_CONFLICTS] : []) {
    const text = readFileSync(join(dist, file), 'utf8');
    if (!find.test(text)) throw new Error(`Cannot remove ${without}: dist/${file} no longer holds ${find}.`);
    writeFileSync(join(dist, file), text.replace(find, replacement));
  }

  // Compiled once here, rather than by each thread at each start.
  const config = join(folder, 'app.js');
  const entryPoints = [inCheckout('loadtest/chaos/app.ts')];
  const [app] = buildSync({
    entryPoints,
    bundle: true,
    platform: 'node',
    format: 'esm',
    external: ['*/index.ts'],
    write: false,
  }).outputFiles;
  writeFileSync(config, app?.text.replaceAll(/"\.\.\/\.\.\/(.*)\.ts"/g, '"./dist/$1.js"') ?? '');
  return { main: join(dist, 'cli/main.js'), config };
}
