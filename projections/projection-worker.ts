import type { Projection } from '../api/define-projection.ts';
import { type Clock, preciseNow } from '../platform/clock.ts';
import { storableText } from '../platform/database/columns.ts';
import type { Database } from '../platform/database/database.ts';
import { withDeadline } from '../platform/deadline.ts';
import { toError } from '../platform/errors.ts';
import type { SharedCache } from '../platform/redis/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { StepWorker, WorkerHost } from '../platform/workers/worker.ts';
import { type ListedCopy, listCopies, requestCopy, sourcesOf } from '../store/copies.ts';
import type { WorkerReport } from '../store/hints.ts';
import { packHints } from '../store/hints.ts';
import { PageRefresher } from '../store/page-refresher.ts';
import { sharePages } from '../store/pages.ts';
import { reportError } from '../store/projection-reports.ts';
import { type Followed, follow, type Projecting } from './follow.ts';
import { type Progress, stepFill } from './rebuild.ts';
import { planTasks, type Task } from './tasks.ts';

/** Of a worker's time. A warmed page may be outdated again before anyone reads it. */
const WARMING_SHARE = 0.05;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

export interface ProjectionWorkerInput {
  /** The projections that this worker runs. */
  names: string[];
  changedSources: Set<string>;
  /** Look in the database for work that no hint announced. */
  poll: boolean;
  /** Tasks that took a worker down, with the reason. They are left out for now. */
  suspended: Map<string, string>;
}

export interface ProjectionWorkerResult {
  changeCount: number;
  hasMore: boolean;
  /** A rebuild has moved on, so the next step should look at the copies again. */
  wantsPoll: boolean;
  report: WorkerReport;
}

export interface ProjectionWorkerServices {
  db: Database;
  cache: SharedCache;
  projections: ReadonlyMap<string, Projection>;
  channelHistory: number;
  clock: Clock;
  logger: Logger;
}

interface TaskRun {
  task: Task;
  running?: Promise<void>;
  failureCount: number;
  retryAt: number;
  error?: string;
  /** Seen to move, or to have nothing to do, since the last report. */
  isSound: boolean;
}

const emptyResult = (): ProjectionWorkerResult => ({
  changeCount: 0,
  hasMore: false,
  wantsPoll: false,
  report: { hints: [], spans: [], measurements: [] },
});

/** Runs projections in one worker. Each copy has its own transactions, so one that fails or is slow holds up no other. */
export class ProjectionWorker implements StepWorker<ProjectionWorkerInput, ProjectionWorkerResult> {
  readonly #services: ProjectionWorkerServices;
  readonly #host: WorkerHost;
  readonly #refresher: PageRefresher;
  #runs = new Map<string, TaskRun>();
  #result = emptyResult();
  #patienceMs: number | undefined;

  constructor(services: ProjectionWorkerServices, host: WorkerHost) {
    this.#services = services;
    this.#host = host;
    const { db, cache, clock, logger } = services;
    this.#refresher = new PageRefresher(WARMING_SHARE, logger, (pages) => sharePages(db, cache, pages, clock()));
  }

  /** A task that takes longer then goes on in the background, and reports with a later step. Otherwise steps wait. */
  withPatience(patienceMs: number): this {
    this.#patienceMs = patienceMs;
    return this;
  }

  async step({ names, changedSources, poll, suspended }: ProjectionWorkerInput): Promise<ProjectionWorkerResult> {
    const copies = poll || this.#runs.size === 0 ? await this.#survey(names) : [];
    const started: Promise<void>[] = [];
    for (const run of this.#runs.values()) {
      const { task } = run;
      task.isDue ||= task.kind === 'follow' && sourcesOf(task.projection).some((source) => changedSources.has(source));
      run.error = suspended.get(task.id) ?? run.error;
      if (!task.isDue || run.running || suspended.has(task.id) || performance.now() < run.retryAt) continue;
      run.running = this.#advance(run).finally(() => (run.running = undefined));
      started.push(run.running);
    }
    const ended = Promise.all(started);
    await (this.#patienceMs ? withDeadline(ended, this.#patienceMs) : ended).catch(() => {
      for (const running of started) void running.then(() => this.#host.wake());
    });
    // If the database is away, the next survey says so. This step's hints must still go out.
    for (const copy of copies) if (copy.live) await this.#report(copy).catch(() => {});
    const result = this.#result;
    this.#result = emptyResult();
    return result;
  }

  async close(): Promise<void> {
    for (const { running } of this.#runs.values()) await running;
    await this.#refresher.stop();
  }

  async #survey(names: readonly string[]): Promise<ListedCopy[]> {
    const { db, projections } = this.#services;
    const copies = await listCopies(db);
    const tasks = names.flatMap((name) => planTasks(projections.get(name) as Projection, copies));
    this.#runs = new Map(
      tasks.map((task) => {
        const run = this.#runs.get(task.id) ?? { task, failureCount: 0, retryAt: 0, isSound: false };
        return [task.id, Object.assign(run, { task }, task.isDue ? {} : { error: undefined, isSound: true })];
      }),
    );
    return copies;
  }

  async #report({ projection, error: reported }: ListedCopy): Promise<void> {
    const own = [...this.#runs.values()].filter(({ task }) => task.projection.name === projection);
    const error = own.findLast((run) => run.error)?.error ?? null;
    // Another node's report stands until this one sees the work get done.
    const isKnown = error !== null || own.every(({ isSound }) => isSound);
    for (const run of own) run.isSound = false;
    if (own.length === 0 || !isKnown || error === reported) return;
    await reportError(this.#services.db, projection, error);
  }

  async #advance(run: TaskRun): Promise<void> {
    const { task } = run;
    task.isDue = false;
    try {
      const progress = await this.#perform(task);
      if (progress === 'waiting') return;
      Object.assign(run, { failureCount: 0, error: undefined, isSound: true });
      run.task.isDue ||= progress === 'moved';
      this.#result.hasMore ||= progress === 'moved';
      this.#result.wantsPoll ||= progress === 'done' && task.kind !== 'follow';
    } catch (thrown) {
      const error = toError(thrown);
      const about = { projection: task.projection.name };
      run.task.isDue = true;
      run.error = storableText(String(error.message) || error.name);
      run.retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** ++run.failureCount, LONGEST_RETRY_MS);
      this.#services.logger.warn({ err: error, ...about }, 'a projection failed and will try again');
      this.#result.report.measurements.push(['hubbub_projection_errors_total', about, 1]);
    }
  }

  async #perform(task: Task): Promise<Progress> {
    const { db, clock, channelHistory } = this.#services;
    const { projection } = task;
    const projecting: Projecting = { projection, clock, channelHistory, marker: this.#host.marker };
    if (task.kind === 'request') return requestCopy(db, projection, task.purpose).then(() => 'done');
    if (task.kind === 'fill') return stepFill(db, projecting, task.copy);
    const startedAt = preciseNow();
    const followed = await db.transaction((tx) => follow(tx, projecting, task.copy));
    this.#account(projection, followed, startedAt);
    if (followed.page.hasMore) return 'moved';
    return followed.page.advance.length > 0 ? 'done' : 'waiting';
  }

  #account({ name }: Projection, { page, frames, spans, warmings }: Followed, startedAt: number): void {
    if (page.changes.count === 0) return;
    const { report } = this.#result;
    const endedAt = preciseNow();
    const attributes = { 'messaging.batch.message_count': page.changes.count };
    this.#result.changeCount += page.changes.count;
    report.hints.push(...packHints({ frames }));
    for (const span of spans)
      report.spans.push({ ...span, name: `project ${name}`, kind: 'consumer', startedAt, endedAt, attributes });
    const visibleSeconds = Math.max(0, this.#services.clock() - page.oldestAcceptedAt) / 1000;
    report.measurements.push(
      ['hubbub_batch_size', { stage: 'projection' }, page.changes.count],
      ['hubbub_visible_seconds', { projection: name }, visibleSeconds],
    );
    if (this.#services.cache.enabled) for (const page of warmings) this.#refresher.refresh(page);
  }
}
