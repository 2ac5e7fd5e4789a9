// A sentence-embedding model, in a process of its own that ends with the thread that started it.
import { type ChildProcess, fork } from 'node:child_process';
import { StartupError } from '../../../../index.ts';
import type { Meaning } from './meaning.ts';
import type { Answer, Notice } from './process.ts';

const BATCH_SIZE = 256;

type Report = (progress: string) => void;

export class Embedder {
  fingerprint = '';
  cpuMs = 0;
  readonly #model: string;
  readonly #report: Report;
  #running: { child: ChildProcess; waiting: ((notice: Answer | { error: string }) => void)[] } | undefined;

  private constructor(model: string, report: Report) {
    this.#model = model;
    this.#report = report;
  }

  static async open(model: string, report: Report): Promise<Embedder> {
    const embedder = new Embedder(model, report);
    await embedder.#ask([]).catch(({ message }: Error) => {
      embedder.#running?.child.disconnect();
      throw new StartupError(`The model "${model}" cannot be loaded.`, message);
    });
    return embedder;
  }

  async embed(texts: readonly string[]): Promise<Meaning[]> {
    const meanings: Meaning[] = [];
    for (let at = 0; at < texts.length; at += BATCH_SIZE) {
      meanings.push(...(await this.#ask(texts.slice(at, at + BATCH_SIZE))));
    }
    return meanings;
  }

  async #ask(texts: readonly string[]): Promise<Meaning[]> {
    this.#running ??= this.#start();
    const { child, waiting } = this.#running;
    const answered = new Promise<Answer | { error: string }>((resolve) => waiting.push(resolve));
    // An idle model keeps nothing from exiting.
    for (const handle of [child, child.channel]) handle?.ref();
    child.send(texts);
    const answer = await answered;
    if (waiting.length === 0) for (const handle of [child, child.channel]) handle?.unref();
    if ('error' in answer) throw new Error(answer.error);
    this.fingerprint = answer.fingerprint;
    this.cpuMs = answer.cpuMs;
    return answer.meanings;
  }

  /** If the process dies, what it was asked fails, and the next call starts another. */
  #start() {
    const child = fork(new URL('./process.js', import.meta.url), [this.#model], {
      serialization: 'advanced',
      execArgv: [],
      env: { ...process.env, ORT_DISABLE_TELEMETRY: '1' },
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    });
    const waiting: ((notice: Answer | { error: string }) => void)[] = [];
    const end = (cause: unknown) => {
      if (this.#running?.child === child) this.#running = undefined;
      const error = `The model's process ended (${cause}). Check that the machine has the memory for it.`;
      for (const settle of waiting.splice(0)) settle({ error });
    };
    child.on('message', (notice: Notice) =>
      'progress' in notice ? this.#report(notice.progress) : waiting.shift()?.(notice),
    );
    child.on('error', end).on('exit', (code, signal) => end(signal ?? `code ${code}`));
    return { child, waiting };
  }
}
