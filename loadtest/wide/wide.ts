// Times everything that Hubbub offers on a scene, and again on one that is ten times as large.
import { fileURLToPath } from 'node:url';
import { saveResults } from '../bench/results.ts';
import { tokenOf } from '../bench/workloads.ts';
import { tokenFor, upTo } from '../lab/client.ts';
import { type Mode, withHubbub } from '../lab/installation.ts';
import { ownCpuSeconds } from '../lab/raw-socket.ts';
import { machine, whole } from '../lab/report.ts';
import { Commands, ROUTES_OF_COMMANDS, runCommand } from './commands.ts';
import { type Cost, cheapest, costOf, idleCost } from './cost.ts';
import { type Costs, printGaps } from './gaps.ts';
import { LIVE } from './live.ts';
import type { Visit } from './operation.ts';
import { ROUTES } from './routes.ts';
import { Scene } from './scene.ts';

const CONFIG = fileURLToPath(new URL('./hubbub.config.js', import.meta.url));
const CALLS_AT_ONCE = 4;

export interface WideOptions {
  mode: Mode;
  /** Comments in the small scene. */
  size: number;
  rounds: number;
  out: string;
}

let visitCount = 0;

function newVisit(scene: Scene, isSkewed: boolean): Visit {
  const number = visitCount++;
  const key = isSkewed ? 0 : 1 + ((number * 7919) % (scene.keyCount - 1));
  return { scene, key, number, own: tokenOf(key), visitor: tokenFor(`visitor-${number}`), made: {}, opened: [] };
}

/** Each operation's cheapest round, since compiling and what an earlier operation left to do can only add. */
async function timeOperations(scene: Scene, isSkewed: boolean, rounds: number, failures: Set<string>) {
  const groups = upTo(rounds).map(() => upTo(CALLS_AT_ONCE).map(() => newVisit(scene, isSkewed)));
  const costs: Record<string, Cost> = {};
  await scene.settle();
  const idle = await idleCost(scene.hubbub);
  for (const { name, run, isUntimed, countsCaller } of [...ROUTES, ...LIVE]) {
    try {
      const taken: Cost[] = [];
      for (const visits of groups) {
        const callAll = async () => {
          const before = ownCpuSeconds();
          await Promise.all(visits.map(run));
          return countsCaller ? ownCpuSeconds() - before : 0;
        };
        taken.push(await costOf(scene.hubbub, visits.length, callAll, idle));
      }
      if (!isUntimed) costs[name] = cheapest(taken);
    } catch (error) {
      failures.add(`${name} failed: ${(error as Error).message}`);
    }
  }
  for (const { opened } of groups.flat()) for (const thing of opened) thing.close();
  return costs;
}

/** So that a new route or command cannot go unnoticed. */
async function findUntimed(scene: Scene, timedNames: string[]): Promise<string[]> {
  const { paths } = await scene.client.call<{ paths: Record<string, object> }>('GET', '/openapi.json');
  const routes = Object.entries(paths)
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replaceAll(/{(\w+)}/g, ':$1')}`),
    )
    .filter((route) => !ROUTES_OF_COMMANDS.test(route) && !/ \/(v1\/ws$|totals\/|v1\/actors\/sample\/)/.test(route));
  const { stdout } = await runCommand(scene.hubbub, ['--help']);
  const commands = [...stdout.matchAll(/^ {2}(?!help)([a-z][a-z-]*)/gm)].map(([, name]) => `hubbub ${name}`);
  const known = new Set(timedNames.map((name) => name.split('?')[0]?.split(' ').slice(0, 2).join(' ')));
  return [...routes, ...commands].filter((name) => !known.has(name));
}

export async function wide({ out, ...options }: WideOptions): Promise<void> {
  const { mode, rounds } = options;
  if (options.size % 40 !== 0) throw new Error('Use a size that is a multiple of 40.');
  const costs: Costs = {};
  const failures = new Set<string>();
  const startedAt = Date.now();
  const tell = (step: string) => console.log(`${whole((Date.now() - startedAt) / 1000)} s: ${step}`);
  const save = () => saveResults(out, { machine: machine(), options, costs, failures: [...failures] });
  await withHubbub(mode, { config: CONFIG }, async (hubbub) => {
    const scene = new Scene(hubbub);
    for (const [name, size] of [
      ['small', options.size],
      ['large', 10 * options.size],
    ] as const) {
      const commands = new Commands(scene);
      tell(`filling to ${whole(size)} comments`);
      await commands.time('import', [scene.writeImportFile(size)]);
      await scene.grow(size);
      tell('commands');
      await commands.timeAll(mode).catch((error) => failures.add(`A command failed: ${error.message}`));
      await commands.start();
      tell('uniform keys');
      costs[`${name}, uniform`] = { ...(await timeOperations(scene, false, rounds, failures)), ...commands.costs };
      tell('skewed keys');
      costs[`${name}, skewed`] = await timeOperations(scene, true, rounds, failures);
      save();
    }
    tell('small caches');
    await hubbub.restart('SIGTERM', { CACHE_MEGABYTES: '1' });
    costs['large, small caches'] = await timeOperations(scene, false, rounds, failures);
    for (const name of await findUntimed(scene, Object.keys(costs['large, uniform'] ?? {})))
      failures.add(`${name} was not timed.`);
    await scene.client.close();
  });
  save();
  printGaps(costs);
  console.log(`\nEvery cost is in ${out}.`);
  if (failures.size > 0) throw new Error([...failures].join('\n'));
}
