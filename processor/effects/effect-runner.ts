import type { RunnableActor } from '../../api/define-actor.ts';
import { type Effect, FinalError } from '../../api/define-effect.ts';
import type { Sql } from '../../platform/database/database.ts';
import { groupBy } from '../../platform/maps.ts';
import type { WebhookConfig } from '../../platform/settings/engine-config.ts';
import type { Meter } from '../../platform/telemetry/measurements.ts';
import type { WorkerHost } from '../../platform/workers/worker.ts';
import { effectName, type Failure, WEBHOOK_PREFIX } from '../../store/delivery.ts';
import type { Job } from '../../store/effects.ts';
import { countJobs, findNextRetry, hastenFutureJobs, loadDueJobs, loadUnknownJobs } from '../../store/effects.ts';
import { type Attempt, callEffect } from './call-effect.ts';
import { EffectMarks } from './effect-marks.ts';
import { webhookEffect } from './webhooks.ts';

/** By then, a rolling deploy that could have brought an effect's code is over. */
const ORPHANED_AFTER_MS = 3_600_000;
const SWEEP_EVERY_MS = 10_000;

export type EffectTable = ReadonlyMap<string, Effect<unknown, unknown>>;

export function effectTable(actors: Iterable<RunnableActor>, webhooks: readonly WebhookConfig[]): EffectTable {
  const table = new Map<string, Effect<unknown, unknown>>();
  for (const actor of actors) {
    for (const [message, { call }] of actor.effects)
      table.set(effectName({ kind: 'effect', actor: actor.name, message }), call);
  }
  for (const webhook of webhooks) {
    const name = effectName({ kind: 'webhook', actor: '', message: webhook.name });
    table.set(name, webhookEffect(webhook) as Effect<unknown, unknown>);
  }
  return table;
}

/** Runs the effects of one worker's partitions. Only calls in flight are in memory; the rest wait in the table. */
export class EffectRunner {
  /** Attempts that have ended and are not yet committed. */
  readonly ended: Attempt[] = [];
  readonly marks: EffectMarks;
  readonly #effects: EffectTable;
  readonly #actors: ReadonlyMap<string, RunnableActor>;
  readonly #host: WorkerHost;
  readonly #meter: Meter;
  readonly #claimedIds = new Set<string>();
  readonly #callsInFlight = new Map<string, number>();
  readonly #backlogLimit: number;
  /** By webhook, how many more calls wait than it may have. */
  #surplus = new Map<string, number>();
  #sweptAt = Number.NEGATIVE_INFINITY;

  constructor(
    known: { effects: EffectTable; actors: ReadonlyMap<string, RunnableActor>; config: { backlogLimit: number } },
    host: WorkerHost,
    meter: Meter,
  ) {
    this.marks = new EffectMarks(host.marker);
    this.#effects = known.effects;
    this.#actors = known.actors;
    this.#backlogLimit = known.config.backlogLimit;
    this.#host = host;
    this.#meter = meter;
  }

  /** Starts the due calls that there is room for. Returns when the next retry is due. */
  async launch(
    sql: Sql,
    partitions: readonly number[],
    now: number,
    condemned: ReadonlyMap<string, Failure>,
  ): Promise<number> {
    if (Math.abs(now - this.#sweptAt) >= SWEEP_EVERY_MS) await this.#sweep(sql, partitions, now);
    if (this.#effects.size === 0) return Number.POSITIVE_INFINITY;
    if (this.#surplus.size > 0 && this.ended.length === 0) await this.#giveUpSurplus(sql, partitions);
    const room = new Map(
      [...this.#effects].map(([name, { concurrency, batchSize }]) => [
        name,
        (concurrency - (this.#callsInFlight.get(name) ?? 0)) * batchSize,
      ]),
    );
    const nextRetryAt = await findNextRetry(sql, [...room.keys()], partitions, now);
    const due = await loadDueJobs(sql, { partitions, room, dueBy: now, exceptIds: [...this.#claimedIds] });

    for (const [name, claimed] of groupBy(due, (job) => job.name)) {
      const jobs: Job[] = [];
      for (const job of claimed) {
        const verdict = condemned.get(job.delivery.id);
        if (verdict) this.#fail(job, verdict.message);
        else jobs.push(job);
        this.#claimedIds.add(job.delivery.id);
      }
      const effect = this.#effects.get(name) as Effect<unknown, unknown>;
      while (jobs.length > 0) void this.#call(name, effect, jobs.splice(0, effect.batchSize));
    }
    return nextRetryAt;
  }

  /** The oldest ended attempts have been committed. */
  forget(count: number): void {
    for (const { job } of this.ended.splice(0, count)) this.#claimedIds.delete(job.delivery.id);
  }

  #fail(job: Job, reason: string): void {
    if (this.#claimedIds.has(job.delivery.id)) return;
    this.#claimedIds.add(job.delivery.id);
    this.ended.push({ job, error: new FinalError(reason) });
  }

  async #sweep(sql: Sql, partitions: readonly number[], now: number): Promise<void> {
    const names = [...this.#effects.keys()];
    // The calls of an effect or a webhook that was removed would otherwise wait, and hold their actors, for ever.
    for (const job of await loadUnknownJobs(sql, names, partitions, now - ORPHANED_AFTER_MS)) {
      const { kind, actor, actorVersion = 0 } = job.delivery;
      const awaitsNewerCode = kind === 'effect' && actorVersion > (this.#actors.get(actor)?.version ?? 0);
      if (!awaitsNewerCode) this.#fail(job, `The config no longer defines ${job.name}.`);
    }
    await hastenFutureJobs(sql, names, partitions, now);
    const webhooks = names.filter((name) => name.startsWith(WEBHOOK_PREFIX));
    const limit = this.#backlogLimit * partitions.length;
    const counts = webhooks.length > 0 ? [...(await countJobs(sql, webhooks, partitions))] : [];
    this.#surplus = new Map(counts.flatMap(([name, count]) => (count > limit ? [[name, count - limit]] : [])));
    this.#sweptAt = now;
  }

  /** A receiver that falls too far behind gets dead letters, so that it never slows anyone's writes. */
  async #giveUpSurplus(sql: Sql, partitions: readonly number[]): Promise<void> {
    const claim = { partitions, room: this.#surplus, dueBy: Number.MAX_SAFE_INTEGER, exceptIds: [...this.#claimedIds] };
    const taken = groupBy(await loadDueJobs(sql, claim), (job) => job.name);
    for (const [name, surplus] of this.#surplus) {
      const jobs = taken.get(name) ?? [];
      for (const job of jobs) this.#fail(job, `Over ${this.#backlogLimit} calls a partition wait for this receiver.`);
      if (jobs.length > 0 && jobs.length < surplus) this.#surplus.set(name, surplus - jobs.length);
      else this.#surplus.delete(name);
    }
  }

  async #call(name: string, effect: Effect<unknown, unknown>, jobs: Job[]): Promise<void> {
    const addInFlight = (count: number) => this.#callsInFlight.set(name, (this.#callsInFlight.get(name) ?? 0) + count);
    const startedAt = performance.now();
    addInFlight(1);
    const attempts = await callEffect(effect, jobs, this.marks);
    addInFlight(-1);
    this.#meter.measure('hubbub_effect_seconds', { effect: name }, (performance.now() - startedAt) / 1000);
    for (const { error } of attempts) {
      this.#meter.measure('hubbub_effect_calls_total', { effect: name, status: error ? 'error' : 'ok' }, 1);
    }
    const wasIdle = this.ended.length === 0;
    this.ended.push(...attempts);
    if (wasIdle) this.#host.wake();
  }
}
