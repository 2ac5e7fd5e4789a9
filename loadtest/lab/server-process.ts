import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const HUBBUB_MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const KEPT_OUTPUT_LENGTH = 1_000_000;

const running = new Set<ChildProcessWithoutNullStreams>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

const NODE_SERVER = { program: process.execPath, ready: /listening on (\S+)\n/ };

/** By default a Node process that prints "listening on URL" when it is ready. It sees only the variables that it is given. */
export class ServerProcess {
  url = '';
  output = '';
  process!: ChildProcessWithoutNullStreams;
  readonly env: Record<string, string>;
  readonly #cwd: string | undefined;
  readonly #args: string[];
  readonly #kind: typeof NODE_SERVER;

  constructor(env: Record<string, string>, cwd?: string, args = [HUBBUB_MAIN, 'start'], kind = NODE_SERVER) {
    this.env = env;
    this.#cwd = cwd;
    this.#args = args;
    this.#kind = kind;
  }

  /** The variables stay set for later starts. */
  async start(env: Record<string, string> = {}): Promise<void> {
    Object.assign(this.env, env);
    this.output = '';
    const child = spawn(this.#kind.program, this.#args, {
      cwd: this.#cwd,
      env: { PATH: process.env.PATH, ...this.env },
    });
    this.process = child;
    running.add(child.on('exit', () => running.delete(child)));
    await new Promise<void>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (text: string) => {
          this.output = (this.output + text).slice(-KEPT_OUTPUT_LENGTH);
          if (process.env.SHOW_LOGS) process.stderr.write(text);
          const ready = this.#kind.ready.exec(text);
          if (!ready) return;
          this.url = ready[1] ?? '';
          resolve();
        });
      }
      child.on('error', reject);
      child.on('close', (code) => reject(new Error(`The server exited with ${code}:\n${this.output}`)));
    });
  }

  /** Gives the exit code, which is null after a kill. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    if (running.has(this.process) && this.process.pid) {
      this.process.kill(signal);
      await once(this.process, 'exit');
    }
    return this.process.exitCode;
  }
}
