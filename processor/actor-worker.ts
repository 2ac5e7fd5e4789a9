import { performance } from 'node:perf_hooks';
import type { RunnableActor } from '../api/define-actor.ts';
import type { Clock } from '../platform/clock.ts';
import type { EngineConfig } from '../platform/settings/engine-config.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import { MeasurementBuffer } from '../platform/telemetry/measurements.ts';
import type { StepWorker, WorkerHost } from '../platform/workers/worker.ts';
import { traceIdOf } from '../protocol/traceparent.ts';
import type { Failure } from '../store/delivery.ts';
import type { FollowedSources } from '../store/followed-sources.ts';
import { loadFollowedSources } from '../store/followed-sources.ts';
import type { WorkerReport } from '../store/hints.ts';
import { packHints } from '../store/hints.ts';
import type { PartitionPosition } from '../store/partitions.ts';
import { loadPositions } from '../store/partitions.ts';
import { resumeAllParked, timeOf } from '../store/timers.ts';
import { Batch, type BatchServices } from './commits/batch.ts';
import { type BatchWeight, MAX_BATCH_WEIGHT } from './commits/batch-budget.ts';
import type { CommitPlan } from './commits/commit-plan.ts';
import { EntryCache } from './commits/entry-cache.ts';
import { EffectRunner, type EffectTable } from './effects/effect-runner.ts';
import { readAttempts } from './inputs/effect-input.ts';
import { dropRepeats, type PackedRecords } from './inputs/log-input.ts';
import { readTimers } from './inputs/timer-input.ts';

const MAX_LOGGED_DEAD_LETTERS = 10;
const ATTEMPTS_PER_BATCH = 4000;
const MESSAGES_PER_BATCH = 4000;

export interface ActorWorkerInput {
  /** The partitions owned, each with the offset below which the main thread has let its records go. */
  owned: Map<number, number>;
  records: PackedRecords;
  /** The partitions that have more records waiting than these. */
  behind: number[];
  hasMail: boolean;
  /** Look in the database for work that no hint announced. */
  poll: boolean;
  condemned: Map<string, Failure>;
  /** Of a full batch, for what the worker reads itself. */
  share: number;
  canShrink: boolean;
  /** A worker was lost outside any turn, so the effects need watching. */
  suspectsEffects: boolean;
}

export interface ActorWorkerResult {
  nextOffsets: Map<number, number>;
  /** Of the batch's messages, those whose callers wait for the outcome. */
  awaitedCount: number;
  weight: BatchWeight;
  /** Until the next timer or retry; 0 if work is waiting. */
  nextDueInMs: number;
  report: WorkerReport;
}

export interface ActorWorkerServices extends BatchServices {
  config: EngineConfig;
  actors: ReadonlyMap<string, RunnableActor>;
  effects: EffectTable;
  /** The names of the app's consumers, for the timers that wait for them. */
  consumers?: readonly string[];
  clock: Clock;
  logger: Logger;
}

const isSameCommit = (stored: PartitionPosition, known: PartitionPosition | undefined) =>
  stored.commitNumber === known?.commitNumber && stored.commitToken === known.commitToken;

/** One worker's share of the partitions. All that it holds in memory is a cache, which any failure drops. */
export class ActorWorker implements StepWorker<ActorWorkerInput, ActorWorkerResult> {
  readonly #services: ActorWorkerServices;
  readonly #host: WorkerHost;
  readonly #cache: EntryCache;
  readonly #effects: EffectRunner;
  readonly #measurements = new MeasurementBuffer();
  #positions = new Map<number, PartitionPosition>();
  #followed: FollowedSources = () => undefined;
  #mayHaveMail = false;
  #nextTimerAt = 0;
  #nextEffectAt = 0;

  constructor(services: ActorWorkerServices, host: WorkerHost) {
    this.#services = services;
    this.#host = host;
    this.#cache = new EntryCache(services.config.entryCacheMegabytes * 2 ** 20);
    this.#effects = new EffectRunner(services, host, this.#measurements);
  }

  async step(input: ActorWorkerInput): Promise<ActorWorkerResult> {
    const report: WorkerReport = { hints: [], spans: [], measurements: [] };
    let size = { itemCount: 0, bytes: 0, awaitedCount: 0 };
    const before = performance.eventLoopUtilization();
    if (input.suspectsEffects) this.#effects.marks.followContinuations();
    try {
      await this.#synchronise(input);
      // After a restore or a failover the database is behind the records in hand, and the log must be read again.
      const isBehind = [...input.owned].some(
        ([partition, offset]) => (this.#positions.get(partition)?.nextOffset ?? 0) < offset,
      );
      if (!isBehind) size = await this.#work(input, report);
    } catch (error) {
      this.#positions = new Map();
      throw error;
    }
    const hasWork = this.#mayHaveMail || this.#effects.ended.length > 0;
    const nextDueAt = hasWork ? 0 : Math.min(this.#nextTimerAt, this.#nextEffectAt);
    return {
      nextOffsets: new Map([...this.#positions].map(([partition, { nextOffset }]) => [partition, nextOffset])),
      awaitedCount: size.awaitedCount,
      weight: { ...size, busyMs: performance.eventLoopUtilization(before).active },
      nextDueInMs: Math.max(0, nextDueAt - this.#services.clock()),
      report: { ...report, measurements: [...report.measurements, ...this.#measurements.take()] },
    };
  }

  async close(): Promise<void> {}

  async #synchronise({ owned, poll, hasMail }: ActorWorkerInput): Promise<void> {
    const { db } = this.#services;
    const known = this.#positions;
    const isSameSet = known.size === owned.size && [...owned.keys()].every((partition) => known.has(partition));
    this.#mayHaveMail ||= hasMail;
    if (isSameSet && !poll) return;

    const stored = (await loadPositions(db)).filter(({ partition }) => owned.has(partition));
    if (stored.some((position) => !isSameCommit(position, known.get(position.partition)))) {
      this.#cache.clear();
      this.#followed = await loadFollowedSources(db);
      await resumeAllParked(db, [...owned.keys()]);
    }
    this.#positions = new Map(stored.map((position) => [position.partition, position]));
    this.#mayHaveMail = true;
    this.#nextTimerAt = 0;
    this.#nextEffectAt = 0;
  }

  async #work({ owned, records, behind, condemned, share, canShrink }: ActorWorkerInput, report: WorkerReport) {
    const { db, actors, effects, config, clock } = this.#services;
    const partitions = [...owned.keys()];
    const now = clock();
    if (now >= this.#nextEffectAt) this.#nextEffectAt = await this.#effects.launch(db, partitions, now, condemned);

    const load = { weight: 0, limit: canShrink ? MAX_BATCH_WEIGHT : Number.POSITIVE_INFINITY };
    const around = {
      now,
      actors,
      load,
      condemned,
      webhooks: config.webhooks,
      sinks: config.sinks,
      marker: this.#host.marker,
    };
    const batch = new Batch(this.#services, this.#positions, around);
    const { plan } = batch;
    const endedCount = Math.min(this.#effects.ended.length, Math.ceil(share * ATTEMPTS_PER_BATCH));
    const attempts = this.#effects.ended.slice(0, endedCount).filter(({ job }) => owned.has(job.partition));
    const results = await readAttempts(db, attempts, effects, now, plan);
    const mail = this.#mayHaveMail ? await batch.readMail(partitions, share * MESSAGES_PER_BATCH) : [];
    const arrivals = [...mail, ...batch.readLog(records)];
    // A timer waits for the events that were accepted before it was due, such as votes cast before a poll closed.
    const horizons = partitions.map((partition) => (behind.includes(partition) ? batch.reachedAt(partition) : now));
    const timers =
      now >= this.#nextTimerAt
        ? await readTimers(db, partitions, horizons, share, now, this.#services.consumers)
        : undefined;
    this.#mayHaveMail = mail.length > 0;
    this.#nextTimerAt = timers?.nextDueAt ?? this.#nextTimerAt;

    const unchecked = [...(timers?.resumed ?? []), ...results];
    for (const { partition } of [...unchecked, ...mail, ...(timers?.fired ?? [])]) batch.touch(partition);
    for (const { job } of attempts) batch.touch(job.partition);
    // Timers go last, so that a message which arrived in time can still cancel one.
    const items = [...unchecked, ...(await dropRepeats(db, arrivals, plan)), ...(timers?.fired ?? [])];

    if (!batch.isEmpty) {
      const { hints, spans } = await batch.commit(items, this.#cache, this.#followed);
      report.hints = packHints(hints);
      report.spans = [...spans, ...attempts.flatMap(({ span }) => span ?? [])];
      report.measurements = plan.measurements.take();
      this.#afterCommit(plan, items.length);
    }
    this.#effects.forget(endedCount);
    if (endedCount > 0 || plan.startedEffects.length > 0) this.#nextEffectAt = 0;
    const awaitedCount = items.reduce((count, { delivery }) => count + Number(delivery.isAwaited ?? false), 0);
    return { itemCount: items.length, bytes: load.weight, awaitedCount };
  }

  #afterCommit(plan: CommitPlan, itemCount: number): void {
    for (const timers of plan.timers.values()) {
      for (const timer of timers.values())
        if (timer) this.#nextTimerAt = Math.min(this.#nextTimerAt, timeOf(timer.dueAt));
    }
    if (plan.restoredTimers.length > 0) this.#nextTimerAt = 0;
    this.#measurements.measure('hubbub_batch_size', { stage: 'processor' }, itemCount);
    for (const [type, counts] of plan.endings) {
      // Anyone who can write to the log could otherwise make up labels without end.
      const actor = this.#services.actors.has(type) ? type : 'unknown';
      for (const [status, count] of Object.entries(counts)) {
        this.#measurements.measure('hubbub_messages_total', { actor, status }, count);
      }
    }
    for (const { failure, delivery } of plan.deadLetters.slice(0, MAX_LOGGED_DEAD_LETTERS)) {
      const traceId = delivery?.traceparent && traceIdOf(delivery.traceparent);
      const about = { code: failure.code, actor: delivery?.actor, message: delivery?.message, traceId };
      this.#services.logger.error(about, `dead letter: ${failure.message}`);
    }
  }
}
