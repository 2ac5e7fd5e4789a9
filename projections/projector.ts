import { type Clock, preciseNow } from '../platform/clock.ts';
import { storableText } from '../platform/database/columns.ts';
import type { Database } from '../platform/database/database.ts';
import { toError } from '../platform/errors.ts';
import { packHints } from '../platform/shared/hints.ts';
import type { SharedCache } from '../platform/shared/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { StepReport } from '../platform/telemetry/telemetry.ts';
import type { Stepper, StepperHost } from '../platform/workers/worker.ts';
import { sourcesOf } from './change-set.ts';
import { listCopies, requestCopy } from './copies.ts';
import type { Projection } from './define-projection.ts';
import { type Followed, follow, type Projecting } from './follow.ts';
import { PageWarmer } from './page-warmer.ts';
import { stepRebuild } from './rebuild.ts';

/** Newer code that has not moved its copy for this long is taken to have been rolled back. */
const ROLLED_BACK_AFTER_MS = 30_000;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

export interface ProjectorInput {
  /** The projections that this worker runs. */
  names: string[];
  changedSources: Set<string>;
  /** Look in the database for work that no hint announced. */
  poll: boolean;
  /** Projections that took a worker down, with the reason. They are left out for now. */
  suspended: Map<string, string>;
}

export interface ProjectorResult {
  changeCount: number;
  hasMore: boolean;
  /** A rebuild has moved on, so the next step should look at the copies again. */
  wantsPoll: boolean;
  report: StepReport;
}

export interface ProjectorServices {
  db: Database;
  cache: SharedCache;
  projections: ReadonlyMap<string, Projection>;
  channelHistory: number;
  clock: Clock;
  logger: Logger;
}

interface Standing {
  /** Set while the live copy is whole and of this code's version. */
  liveCopy?: number;
  isBehind: boolean;
  isFilling: boolean;
  wantsRebuild: boolean;
  failureCount: number;
  retryAt: number;
  /** Unknown at first, as another process may have reported an error. */
  reportedError?: string | null;
}

/** Runs projections in one worker. Each has its own transactions, so one that fails holds up no other. */
export class Projector implements Stepper<ProjectorInput, ProjectorResult> {
  readonly #services: ProjectorServices;
  readonly #host: StepperHost;
  readonly #warmer: PageWarmer;
  readonly #standings = new Map<Projection, Standing>();

  constructor(services: ProjectorServices, host: StepperHost) {
    this.#services = services;
    this.#host = host;
    this.#warmer = new PageWarmer(services.db, services.cache, services.clock, services.logger);
  }

  async step({ names, changedSources, poll, suspended }: ProjectorInput): Promise<ProjectorResult> {
    if (poll || this.#standings.size === 0) await this.#survey(names);
    const result: ProjectorResult = {
      changeCount: 0,
      hasMore: false,
      wantsPoll: false,
      report: { hints: [], spans: [], measurements: [] },
    };
    await Promise.all(
      [...this.#standings].map(async ([projection, standing]) => {
        standing.isBehind ||= sourcesOf(projection).some((source) => changedSources.has(source));
        const suspension = suspended.get(projection.name);
        if (suspension) await this.#reportError(projection, standing, suspension);
        else if (performance.now() >= standing.retryAt) await this.#advance(projection, standing, result);
      }),
    );
    return result;
  }

  close(): Promise<void> {
    return this.#warmer.stop();
  }

  async #survey(names: readonly string[]): Promise<void> {
    const { db, projections, clock } = this.#services;
    const copies = await listCopies(db);
    for (const name of names) {
      const projection = projections.get(name) as Projection;
      const { version } = projection;
      const live = copies.find((copy) => copy.projection === name && copy.live);
      const spare = copies.find((copy) => copy.projection === name && !copy.live && !copy.abandoned);
      if (!live) continue;
      const isCurrent = live.version === version && !live.abandoned;
      const wasRolledBack = clock() - (live.behindSince ?? clock()) > ROLLED_BACK_AFTER_MS;
      const needsRebuild = !isCurrent && (live.abandoned || live.version < version || wasRolledBack);
      const standing = this.#standings.get(projection) ?? { failureCount: 0, retryAt: 0 };
      this.#standings.set(
        projection,
        Object.assign(standing, {
          liveCopy: isCurrent && !live.scannedTo ? live.id : undefined,
          isBehind: live.behindSince !== null,
          isFilling: (isCurrent && live.scannedTo !== null) || spare?.version === version,
          wantsRebuild: needsRebuild && (spare?.version ?? 0) < version,
        }),
      );
    }
  }

  async #advance(projection: Projection, standing: Standing, result: ProjectorResult): Promise<void> {
    const { db, clock, channelHistory, logger } = this.#services;
    const projecting: Projecting = { projection, clock, channelHistory, marker: this.#host.marker };
    const { liveCopy, isBehind, isFilling, wantsRebuild } = standing;
    const mustFollow = isBehind && liveCopy !== undefined;
    if (!mustFollow && !isFilling && !wantsRebuild) return;
    const startedAt = preciseNow();
    const jobs: (() => Promise<unknown>)[] = [];
    if (mustFollow) {
      jobs.push(async () => {
        const followed = await db.transaction((tx) => follow(tx, projecting, liveCopy));
        standing.isBehind = followed.page.hasMore;
        result.hasMore ||= standing.isBehind;
        this.#account(projection, followed, startedAt, result);
      });
    }
    if (wantsRebuild) jobs.push(() => requestCopy(db, projection, 'rebuild'));
    if (isFilling) {
      jobs.push(async () => {
        const followed = await db.transaction((tx) => stepRebuild(tx, projecting));
        if (followed) this.#account(projection, followed, startedAt, result);
      });
    }

    // A live copy that fails must not keep its own rebuild from running.
    let failure: Error | undefined;
    for (const job of jobs) await job().catch((error) => (failure = toError(error)));
    if (!failure && (isFilling || wantsRebuild)) result.wantsPoll = true;
    standing.failureCount = failure ? standing.failureCount + 1 : 0;
    if (failure) {
      standing.retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** standing.failureCount, LONGEST_RETRY_MS);
      logger.warn({ err: failure, projection: projection.name }, 'a projection failed and will try again');
      result.report.measurements.push(['hubbub_projection_errors_total', { projection: projection.name }, 1]);
    }
    await this.#reportError(projection, standing, failure ? failure.message : null);
  }

  #account(
    { name }: Projection,
    { page, frames, spans, warmings }: Followed,
    startedAt: number,
    result: ProjectorResult,
  ): void {
    if (page.changes.count === 0) return;
    const { report } = result;
    const endedAt = preciseNow();
    const attributes = { 'messaging.batch.message_count': page.changes.count };
    result.changeCount += page.changes.count;
    report.hints.push(...packHints({ frames }));
    for (const span of spans)
      report.spans.push({ ...span, name: `project ${name}`, kind: 'consumer', startedAt, endedAt, attributes });
    report.measurements.push(
      ['hubbub_batch_size', { stage: 'projection' }, page.changes.count],
      [
        'hubbub_visible_seconds',
        { projection: name },
        Math.max(0, this.#services.clock() - page.oldestAcceptedAt) / 1000,
      ],
    );
    this.#warmer.add(warmings);
  }

  async #reportError({ name }: Projection, standing: Standing, error: string | null): Promise<void> {
    if (standing.reportedError === error) return;
    await this.#services.db
      .query(
        `insert into hubbub.projection_reports (projection, error) values ($1, $2)
         on conflict (projection) do update set error = excluded.error`,
        [name, error && storableText(error)],
      )
      .then(
        () => (standing.reportedError = error),
        // The database is away, which the next poll reports. This step's hints must still go out.
        () => {},
      );
  }
}
