// Bundles what browsers load into dist/public.
import { readFile } from 'node:fs/promises';
import { build, transform } from 'esbuild';

const target = ['chrome123', 'firefox126', 'safari18'];

/** A widget puts its styles into its shadow root, so it imports them as text. */
const stylesAsText = {
  name: 'styles-as-text',
  setup({ onLoad }) {
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), { loader: 'css', minify: true, target });
      return { contents: code, loader: 'text' };
    });
  },
};

await build({
  entryPoints: {
    'widgets/comments': 'web/widgets/comments/main.tsx',
    'widgets/chat': 'web/widgets/chat/main.tsx',
    'console/main': 'web/console/main.tsx',
    'console/index': 'web/console/index.html',
  },
  loader: { '.html': 'copy' },
  outdir: 'dist/public',
  tsconfig: 'web/tsconfig.json',
  bundle: true,
  minify: true,
  // A classic script needs no CORS, and can see where it came from.
  format: 'iife',
  target,
  charset: 'utf8',
  banner: {
    js: '/*! Hubbub, MIT License. Includes, under the MIT License: Preact, (c) 2015-present Jason Miller; linkify-it, (c) 2015 Vitaly Puzrin; uc.micro, (c) Mathias Bynens. */',
  },
  plugins: [stylesAsText],
});
