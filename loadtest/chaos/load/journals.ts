// The bulk of the load: writers that each send 1, 2, 3 and so on to a journal, by one of six ways.
import { setTimeout as sleep } from 'node:timers/promises';
import { forEach, upTo } from '../../lab/client.ts';
import type { Journal } from '../app.ts';
import type { Request } from '../balancer.ts';
import { compare, compareLines, type Sent, type Violation } from '../checker.ts';
import { numbersOf } from '../runs.ts';
import type { Trial } from '../trial.ts';
import { Listener } from './listener.ts';
import { repeat, type Workload } from './workload.ts';

const SHARED_JOURNAL_COUNT = 32;
const WRITER_COUNTS = { keyed: 96, keyless: 96, relayed: 32, delayed: 16, announced: 16, bundled: 16 };
const BUNDLE_SIZE = 100;
const DELAY_MS = 1000;
/** Now and then a keyed writer sends an accepted write again, as if it had missed the answer. */
const REPEAT_EVERY = 50;
const REST_AFTER_FAILURE_MS = 500;
/** Each gap makes a journal larger and its turns dearer, so after this many a writer begins a new one. */
const GAPS_PER_JOURNAL = 8;
const READ_EVERY_MS = 100;

type Way = keyof typeof WRITER_COUNTS;
type Writer = Sent & { way: Way; journal: string; unanswered: Set<number>; listener?: Listener };

const hasKey = (way: Way) => way !== 'keyless' && way !== 'bundled';
const sizeOf = (way: Way) => (way === 'bundled' ? BUNDLE_SIZE : 1);

function requestFor({ way, writer, journal }: Writer, numbers: number[]): Request {
  const send = (key: string, message: string, more?: object) => ({
    path: `/v1/actors/journal/${key}/${message}`,
    body: { writer, number: numbers[0], ...more },
  });
  if (way === 'bundled') return { path: `/journals/${journal}`, body: { writer, numbers } };
  if (way === 'relayed') return send(`before-${journal}`, 'relay', { to: journal });
  if (way === 'delayed') return send(journal, 'delay', { dueAt: Date.now() + DELAY_MS });
  return send(journal, way === 'announced' ? 'announce' : 'write');
}

export class Journals implements Workload {
  readonly #trial: Trial;
  readonly #perSecond: number;
  readonly #writers: Writer[];
  readonly #finished: Writer[] = [];

  constructor(trial: Trial, perSecond: number) {
    this.#trial = trial;
    this.#perSecond = perSecond;
    const ways = Object.entries(WRITER_COUNTS).flatMap(([way, count]) => upTo(count).map(() => way as Way));
    // A light load has fewer writers of every way, rather than idle ones.
    const stride = Math.ceil(Math.min(8, 2000 / perSecond));
    this.#writers = ways
      .filter((_, at) => at % stride === 0)
      .map((way, at) => ({
        way,
        writer: `${way}-${at}`,
        journal: hasKey(way) ? `shared-${at % SHARED_JOURNAL_COUNT}` : `own-${at}`,
        sentCount: 0,
        unanswered: new Set(),
        isOrdered: way !== 'delayed',
        listener: way === 'announced' ? new Listener(trial, `journal:${way}-${at}`) : undefined,
      }));
  }

  async run(): Promise<void> {
    const trial = this.#trial;
    const everyMs = (1000 * this.#writers.reduce((sum, { way }) => sum + sizeOf(way), 0)) / this.#perSecond;
    const writing = this.#writers.map(async (writer) => {
      await writer.listener?.subscribed();
      await repeat(trial, everyMs, () => this.#send(writer));
    });
    await trial.together([...writing, this.#watchTotal()]);
  }

  async check(): Promise<Violation[]> {
    const { balancer } = this.#trial;
    const writers = [...this.#writers, ...this.#finished];
    const applied: Journal = {};
    await forEach(new Set(writers.map(({ journal }) => journal)), 32, async (journal) =>
      Object.assign(applied, await balancer.read<Journal>(`/journals/${journal}`)),
    );
    const violations = writers.flatMap((writer) => [
      ...compare(writer, applied[writer.writer] ?? []),
      ...(writer.listener?.check(writer.sentCount) ?? []),
    ]);
    const lineCount = Object.values(applied).reduce((sum, runs) => sum + [...numbersOf(runs)].length, 0);
    for (const node of this.#trial.nodes.filter(({ takesRequests }) => takesRequests)) {
      const page = String(await balancer.attempt({ method: 'GET', path: '/total' }, node));
      violations.push(...compareLines('wrong state', `the total on ${node.name}`, [`{"count":${lineCount}}`], [page]));
    }
    return violations;
  }

  async #send(sender: Writer): Promise<void> {
    const trial = this.#trial;
    const { way } = sender;
    const numbers = upTo(sizeOf(way)).map(() => ++sender.sentCount);
    const request = requestFor(sender, numbers);
    if (hasKey(way)) {
      const keyed = { ...request, idempotencyKey: String(sender.sentCount) };
      await trial.balancer.write(keyed);
      if (sender.sentCount % REPEAT_EVERY === 1) await trial.balancer.insist(keyed);
    } else if (await trial.balancer.attempt(request)) {
      trial.acceptedCount += numbers.length;
      if (way === 'bundled') trial.count('events accepted in bundles', numbers.length);
    } else {
      for (const number of numbers) sender.unanswered.add(number);
      trial.count('events without a key that were not acknowledged', numbers.length);
      if (sender.unanswered.size >= GAPS_PER_JOURNAL * sizeOf(way)) {
        const name = `${way}-later-${this.#finished.push({ ...sender })}`;
        Object.assign(sender, { writer: name, journal: name, sentCount: 0, unanswered: new Set() });
      }
      await sleep(REST_AFTER_FAILURE_MS);
    }
  }

  /** The total only grows, so no process may show less than it has shown. */
  #watchTotal(): Promise<void> {
    const trial = this.#trial;
    const shown = new WeakMap<object, number>();
    return repeat(trial, READ_EVERY_MS, async () => {
      const node = trial.balancer.pick();
      const process = node?.process;
      const page = node && (await trial.balancer.attempt({ method: 'GET', path: '/total' }, node));
      if (!page || !process) return;
      const { count } = JSON.parse(page);
      const before = shown.get(process) ?? 0;
      if (count < before) trial.violate('went back', `${node.name} showed a total of ${before}, then ${count}`);
      shown.set(process, count);
      trial.count('pages read');
    });
  }
}
