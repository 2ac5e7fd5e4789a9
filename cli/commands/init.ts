import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { toError } from '../../platform/errors.ts';
import { StartupError } from '../../platform/startup-error.ts';

const TEMPLATE = fileURLToPath(new URL('../template', import.meta.url));
const PACKAGE = dirname(fileURLToPath(import.meta.resolve('hubbub/package.json')));
/** What `npm init` writes. */
const PLACEHOLDER_TEST = 'echo "Error: no test specified" && exit 1';
/** The data folder holds the secret that signs tokens. */
const IGNORED = ['node_modules', '.hubbub'];
const NOT_CODE = /^(node_modules|LICENSE|\.git.*|\.npmrc|\.DS_Store|.*\.(json|md|tgz))$/;
const TSCONFIG = {
  compilerOptions: {
    target: 'es2023',
    module: 'preserve',
    types: ['node'],
    strict: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    noEmit: true,
  },
};

type Strings = Record<string, string | undefined>;
interface Manifest {
  scripts?: Strings;
  dependencies?: Strings;
  devDependencies?: Strings;
  [field: string]: unknown;
}

const readText = (path: string) => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined);
const dependenciesOf = (manifest?: Manifest): Strings => ({ ...manifest?.devDependencies, ...manifest?.dependencies });

function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, 'package.json');
  try {
    const text = readText(path);
    const manifest = text === undefined ? undefined : JSON.parse(text);
    if (text === undefined || manifest?.constructor === Object) return manifest;
    throw new Error('it is not an object');
  } catch (error) {
    throw new StartupError(`Cannot read ${path} (${toError(error).message}).`, 'Correct the file.');
  }
}

/** How this copy was installed. A bare name or version would make npm ask the registry, where Hubbub is not. */
function findOwnSpec(folder: string): string {
  const asPath = (path: string) => `file:${relative(folder, path).replaceAll('\\', '/')}`;
  if (basename(dirname(PACKAGE)) !== 'node_modules') return asPath(PACKAGE);
  const installer = resolve(PACKAGE, '../..');
  const spec = dependenciesOf(readManifest(installer)).hubbub;
  if (spec) return spec.startsWith('file:') ? asPath(resolve(installer, spec.slice('file:'.length))) : spec;
  throw new StartupError(
    'Cannot tell where this copy of Hubbub came from.',
    `Install its tarball or git URL in ${folder}, and run "npx --no -- hubbub init" there.`,
  );
}

/** With no code yet, "commonjs" is only what `npm init` wrote. */
const hasNoCode = (folder: string) => !existsSync(folder) || readdirSync(folder).every((name) => NOT_CODE.test(name));

/** Adds what is missing, and changes no value that someone chose. */
function completeManifest(folder: string): Manifest {
  const manifest = readManifest(folder) ?? { private: true };
  const present = dependenciesOf(manifest);
  const own = dependenciesOf(readManifest(PACKAGE));
  const tools = ['@types/node', 'tsx', 'typescript'].filter((name) => !present[name]);
  const scripts = { ...manifest.scripts };
  if (scripts.test === PLACEHOLDER_TEST) delete scripts.test;
  return {
    ...manifest,
    ...(hasNoCode(folder) && { type: 'module' }),
    scripts: { start: 'hubbub start', dev: 'hubbub dev', test: 'tsx --test *.test.ts', typecheck: 'tsc', ...scripts },
    dependencies: { ...manifest.dependencies, ...(!present.hubbub && { hubbub: findOwnSpec(folder) }) },
    devDependencies: { ...manifest.devDependencies, ...Object.fromEntries(tools.map((name) => [name, own[name]])) },
  };
}

function completeIgnoreFile(path: string): void {
  const text = readText(path) ?? '';
  const lines = text.split('\n').map((line) => line.trim().replaceAll(/^\/|\/$/g, ''));
  const missing = IGNORED.filter((name) => !lines.includes(name));
  if (missing.length > 0) appendFileSync(path, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
}

/** Writes a small working project. It overwrites no file, and only adds to package.json and .gitignore. */
export function init(chosen = '.'): void {
  const folder = resolve(chosen);
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) {
    throw new StartupError(`${folder} is a file.`, 'Name a folder.');
  }
  const sources = readdirSync(TEMPLATE);
  const taken = sources.filter((name) => existsSync(join(folder, name)));
  if (taken.length > 0) {
    throw new StartupError(`${folder} already has ${taken.join(', ')}.`, 'Nothing was written. Choose another folder.');
  }
  const manifest = completeManifest(folder);
  const indent = /^[ \t]+/m.exec(readText(join(folder, 'package.json')) ?? '')?.[0] ?? 2;
  const asJson = (value: object) => `${JSON.stringify(value, null, indent)}\n`;
  const files = new Map(sources.map((name) => [name, readFileSync(join(TEMPLATE, name), 'utf8')]));
  if (!existsSync(join(folder, 'tsconfig.json'))) files.set('tsconfig.json', asJson(TSCONFIG));

  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of files) writeFileSync(join(folder, name), text, { flag: 'wx' });
    writeFileSync(join(folder, 'package.json'), asJson(manifest));
    completeIgnoreFile(join(folder, '.gitignore'));
  } catch (error) {
    throw new StartupError(`Cannot write to ${folder} (${toError(error).message}).`, 'Choose another folder.');
  }
  const { start, test } = manifest.scripts ?? {};
  const next = [
    'npm install',
    test?.startsWith('tsx --test *') ? 'npm test' : 'npx --no -- tsx --test counter.test.ts',
    start === 'hubbub start' ? 'npm start' : 'npx --no -- hubbub start',
  ];
  console.log(`Wrote ${[...files.keys()].join(', ')}, and completed package.json and .gitignore.`);
  console.log(`Next, in ${folder}:\n  ${next.join('\n  ')}`);
}
