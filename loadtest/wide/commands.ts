// Every command of the CLI, once for each size of the scene.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { textOf } from '../bench/workloads.ts';
import { upTo } from '../lab/client.ts';
import { Installation, type Mode } from '../lab/installation.ts';
import { HUBBUB_MAIN } from '../lab/server-process.ts';
import { type Cost, costOf } from './cost.ts';
import { type Scene, staffToken } from './scene.ts';

const TELL_CPU = `data:text/javascript,process.on('exit',()=>console.error('CPU',...Object.values(process.cpuUsage())))`;
const LONGEST_RUN_MS = 1_800_000;
const INTENTS = ['refund', 'delivery', 'password', 'invoice', 'hours'];

/** Their job is the whole scene, or the star's half of it. */
export const WHOLE_JOBS = /^hubbub (import|export|restore|rebuild|verify|intents|user export|user erase)\b/;
/** These routes are timed through the commands that use them. */
export const ROUTES_OF_COMMANDS =
  /\/admin\/(export|imports|erasures|users\/:id\/erase|projections\/:name\/(rebuild|verify))/;

export function runCommand({ env, folder, nodes }: Installation, args: string[]) {
  const running = promisify(execFile)(process.execPath, ['--import', TELL_CPU, HUBBUB_MAIN, ...args], {
    cwd: folder,
    env: { ...env, HUBBUB_URL: nodes[0]?.url },
    timeout: LONGEST_RUN_MS,
  });
  const end = () => running.child.kill();
  process.on('exit', end);
  return running.finally(() => process.off('exit', end));
}

export class Commands {
  readonly costs: Record<string, Cost> = {};
  readonly #scene: Scene;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** Gives what it printed. */
  async time(name: string, args: string[] = [], hubbub = this.#scene.hubbub): Promise<string> {
    let printed = '';
    this.costs[`hubbub ${name}`] = await costOf(hubbub, 1, async () => {
      const { stdout, stderr } = await runCommand(hubbub, [...name.split(' '), ...args]);
      printed = stdout;
      const [, user, system] = /^CPU (\d+) (\d+)$/m.exec(stderr) ?? [];
      return (Number(user) + Number(system)) / 1e6;
    });
    return printed;
  }

  async start(env: Record<string, string> = {}): Promise<void> {
    const { hubbub } = this.#scene;
    await hubbub.first.stop();
    this.costs['hubbub start'] = await costOf(hubbub, 1, () => hubbub.first.start(env).then(() => 0));
  }

  async timeAll(mode: Mode): Promise<void> {
    const { size, hubbub, rootIds, keyCount } = this.#scene;
    const { eventId } = await this.#scene.ask('POST /v1/actors/sample/last/fail', { token: staffToken }, 'failed');
    await this.time('init', [`project-${size}`]);
    await this.time('token', ['alice']);
    await this.time('metrics-token');
    const phrases = upTo(size / 10).map((index) => `${INTENTS[index % 5]} ${textOf(index)},${INTENTS[index % 5]}\n`);
    writeFileSync(join(hubbub.folder, 'phrases.csv'), `text,intent\n${phrases.join('')}`);
    await this.time('intents eval', ['phrases.csv', 'phrases.csv']);
    await this.time('status');
    await this.time('actors', ['thread']);
    await this.time('actor', ['--entries', '--', 'thread', rootIds[0] as string]);
    await this.time('event', [eventId]);
    const { items } = JSON.parse(await this.time('dead-letters list', ['--key', 'last', '--json']));
    await this.time('dead-letters show', [items[0].id]);
    await this.time('dead-letters redrive', ['--key', 'last']);
    await this.time('dead-letters discard', ['--key', 'last']);
    await this.time('rebuild', ['comment-lists']);
    await this.time('verify');
    await this.time('user export', ['user-0', `user-${size}.jsonl`]);
    const erasure = JSON.parse(await this.time('user erase', [`other-${8 * keyCount}`, '--yes', '--json']));
    await this.time('user erasure', ['--', erasure.id]);

    const backup = join(hubbub.folder, `backup-${size}.jsonl.gz`);
    await this.time('export', [backup]);
    const copy = new Installation();
    try {
      await this.time('restore', [backup], await copy.create(mode, { config: hubbub.env.HUBBUB_CONFIG }));
      await this.time('adopt-log', [], copy);
    } finally {
      await copy.destroy();
    }
  }
}
