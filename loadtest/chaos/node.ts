import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SECRET } from '../lab/installation.ts';
import { ServerProcess } from '../lab/server-process.ts';
import type { Trial } from './trial.ts';

const SHIFTED_CLOCK = fileURLToPath(new URL('shifted-clock.cjs', import.meta.url));

/** A Hubbub process that is started again and again. It is a violation if it ends without being told to. */
export class ChaosNode extends ServerProcess {
  readonly name: string;
  /** A fault under way may end it. */
  mayExit = false;
  /** When a request to it last timed out. */
  timedOutAt = Number.NEGATIVE_INFINITY;
  readonly #trial: Trial;

  constructor(trial: Trial, name: string, env: Record<string, string> = {}) {
    const { folder, build } = trial;
    const own = {
      HUBBUB_SECRET: SECRET,
      HUBBUB_CONFIG: build.config,
      PORT: '0',
      CHAOS_CLOCK_FILE: join(folder, `${name}.clock`),
      CHAOS_PROJECTION_THROWS: trial.projectionThrowsFile,
    };
    super({ ...own, ...env }, folder, ['--require', SHIFTED_CLOCK, build.main, 'start']);
    this.name = name;
    this.#trial = trial;
    this.shiftClock(0);
    trial.nodes.push(this);
  }

  get takesRequests(): boolean {
    return this.url !== '' && (this.env.HUBBUB_ROLES ?? 'ingress').includes('ingress');
  }

  shiftClock(byMs: number): void {
    writeFileSync(this.env.CHAOS_CLOCK_FILE as string, String(byMs));
  }

  override async start(env?: Record<string, string>): Promise<void> {
    this.#trial.signal.throwIfAborted();
    const starting = super.start(env);
    this.process.stderr.on('data', (text) => appendFileSync(join(this.#trial.folder, `${this.name}.log`), text));
    await starting;
    this.mayExit = false;
    this.process.once('exit', (code, signal) => {
      this.url = '';
      if (!this.mayExit) this.#trial.violate('crash', `${this.name} ended with ${code ?? signal}: ${this.lastWords}`);
    });
  }

  get lastWords(): string {
    return this.output.slice(-600);
  }

  /** A node refuses to start while a service is away, so this tries again as a supervisor would. */
  async launch(env?: Record<string, string>): Promise<void> {
    await this.#trial.until(`${this.name} has started`, () => this.start(env).then(() => true));
  }

  override async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    if (!this.process) return null;
    this.mayExit = true;
    const code = await super.stop(signal);
    if (signal === 'SIGTERM' && code !== 0)
      this.#trial.violate('crash', `${this.name} stopped with ${code}: ${this.lastWords}`);
    return code;
  }
}
