import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type App, assembleApp } from '../api/app.ts';
import type { Config } from '../api/define-feature.ts';
import { toError } from '../platform/errors.ts';
import { StartupError } from '../platform/startup-error.ts';

/** Also the kinds that cannot be loaded, so that they stop the start and are not passed over. */
const CONFIG_NAME = /^hubbub\.config\.([cm]?[jt]sx?|json[c5]?|ya?ml|toml)(\.txt)?$/i;

export function findConfig(chosen: string | undefined): string | undefined {
  if (chosen !== undefined) {
    if (existsSync(chosen)) return resolve(chosen);
    throw new StartupError(`HUBBUB_CONFIG names ${resolve(chosen)}, which does not exist.`, 'Correct it, or unset it.');
  }
  const found = readdirSync('.').filter((name) => CONFIG_NAME.test(name));
  if (found.length < 2) return found[0] && resolve(found[0]);
  throw new StartupError(`${resolve()} holds ${found.join(' and ')}.`, 'Keep one, or name one in HUBBUB_CONFIG.');
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the mistake, which may be a secret.
    throw new Error(toError(error).message.replace(/, (\.\.\.)?".*is not valid JSON$/s, ' in the JSON'));
  }
}

async function readConfig(path: string): Promise<unknown> {
  const extension = extname(path).replace(/json/i, 'json');
  if (!/^\.([cm]?[jt]s|json)$/.test(extension)) throw new Error('It must be a .ts, .js or .json file');
  const bytes = readFileSync(path);
  if (!isUtf8(bytes)) throw new Error('It is not saved as UTF-8');
  if (extension === '.json') return parseJson(new TextDecoder().decode(bytes));
  if (extension.endsWith('ts')) {
    // Node's own require goes first. For a CommonJS config, tsx would compile a second copy of Hubbub.
    await import('../index.ts');
    createRequire(import.meta.url)('hubbub');
    (await import('tsx/esm/api')).register();
    (await import('tsx/cjs/api')).register();
  }
  const { default: exported } = await import(pathToFileURL(path).href);
  // In a CommonJS package, the module's exports arrive as its default.
  return exported?.__esModule ? exported.default : exported;
}

/** The nearest line of the adopter's own code, since the stack is not shown. */
function placeOf({ stack = '' }: Error): string {
  const lines = stack.matchAll(/^ +at (?:.* \()?(?:file:\/\/)?(.+\.[cm]?ts:\d+):\d+\)?$/gm);
  const place = [...lines].map(([, found]) => found).find((found) => !found?.includes('node_modules'));
  return place ? ` (at ${place})` : '';
}

/** Each thread loads the config for itself, since functions cannot cross threads. */
export async function loadApp(path: string | undefined): Promise<App> {
  const config = (await (path ? readConfig(path) : Promise.resolve({})).catch((error) => {
    const cause = toError(error);
    cause.message += placeOf(cause);
    if (cause.name === 'DefinitionError') throw cause;
    throw new StartupError(`The config ${path} cannot be loaded: ${cause.message}.`, 'Correct the file.', { cause });
  })) as Config | undefined;
  if (typeof config !== 'object' || config === null || Array.isArray(config)) {
    throw new StartupError(`The config ${path} is not an object.`, 'Write: export default defineConfig({ … }).');
  }
  return appFrom(config);
}

export async function appFrom(config: Config): Promise<App> {
  const features = config.features ?? (await import('../features/index.ts')).standardFeatures;
  return assembleApp({ ...config, features });
}
