// These libraries ship as hundreds of small modules, which every thread would resolve and read one by one at each start.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const LIBRARIES = {
  typebox: ['typebox', 'typebox/compile', 'typebox/value'],
  'chrono-node': ['chrono-node/en', 'chrono-node/zh'],
};

for (const [name, entryPoints] of Object.entries(LIBRARIES)) {
  const licence = readdirSync(`node_modules/${name}`).find((file) => /^licen[cs]e/i.test(file));
  await build({
    entryPoints: entryPoints.map((specifier) => ({ in: specifier, out: specifier })),
    chunkNames: `${name}/[hash]`,
    outdir: 'dist/libraries',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    banner: { js: `/*! ${name}\n${readFileSync(`node_modules/${name}/${licence}`, 'utf8')}*/` },
  });
}

const bundled = Object.values(LIBRARIES).flat();
for (const file of readdirSync('dist', { recursive: true }).filter((name) => name.endsWith('.js'))) {
  const root = '../'.repeat(file.split(/[\\/]/).length - 1) || './';
  const code = readFileSync(`dist/${file}`, 'utf8');
  const pointed = code.replaceAll(/ from '(.+)';$/gm, (clause, specifier) =>
    bundled.includes(specifier) ? ` from '${root}libraries/${specifier}.js';` : clause,
  );
  if (pointed !== code) writeFileSync(`dist/${file}`, pointed);
}
