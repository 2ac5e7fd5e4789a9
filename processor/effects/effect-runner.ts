import type { RunnableActor } from '../../api/define-actor.ts';
import { type Effect, FinalError } from '../../api/define-effect.ts';
import type { Sql } from '../../platform/database/database.ts';
import { groupBy } from '../../platform/maps.ts';
import type { WebhookConfig } from '../../platform/settings/engine-config.ts';
import type { Meter } from '../../platform/telemetry/measurements.ts';
import type { StepperHost } from '../../platform/workers/worker.ts';
import { decode } from '../../protocol/codec.ts';
import { effectName, type Failure } from '../../store/delivery.ts';
import { type Attempt, callEffect, type Job } from './call-effect.ts';
import { EffectMarks } from './effect-marks.ts';
import { webhookEffect } from './webhooks.ts';

const MAX_JOBS_PER_CLAIM = 4000;
/** By then, a rolling deploy that could have brought an effect's code is over. */
const ORPHANED_AFTER_MS = 3_600_000;
const ORPHAN_SWEEP_EVERY_MS = 60_000;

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

interface EffectRow {
  name: string;
  partition: number;
  failures: number;
  delivery: Buffer;
}

const toJob = ({ partition, failures, delivery }: EffectRow): Job => ({
  partition,
  failures,
  delivery: decode(delivery),
});

/** Runs the effects of one worker's partitions. Only calls in flight are in memory; the rest wait in the table. */
export class EffectRunner {
  /** Attempts that have ended and are not yet committed. */
  readonly ended: Attempt[] = [];
  readonly marks: EffectMarks;
  readonly #effects: EffectTable;
  readonly #actors: ReadonlyMap<string, RunnableActor>;
  readonly #host: StepperHost;
  readonly #meter: Meter;
  readonly #claimedIds = new Set<string>();
  readonly #callsInFlight = new Map<string, number>();
  #nextSweepAt = 0;

  constructor(
    known: { effects: EffectTable; actors: ReadonlyMap<string, RunnableActor> },
    host: StepperHost,
    meter: Meter,
  ) {
    this.marks = new EffectMarks(host.marker);
    this.#effects = known.effects;
    this.#actors = known.actors;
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
    if (now >= this.#nextSweepAt) await this.#failOrphans(sql, partitions, now);
    if (this.#effects.size === 0) return Number.POSITIVE_INFINITY;
    const room = [...this.#effects].map(([name, { concurrency, batchSize }]) =>
      Math.min((concurrency - (this.#callsInFlight.get(name) ?? 0)) * batchSize, MAX_JOBS_PER_CLAIM),
    );
    const names = [...this.#effects.keys()];
    const [next] = await sql.query<{ dueAt: number | null }>(
      `select min(due_at) as "dueAt" from unnest($1::text[]) as known(name), lateral (
         select due_at from hubbub.effects
         where name = known.name and due_at > $3 and partition = any($2::smallint[]) order by due_at limit 1) next`,
      [names, partitions, now],
    );
    const rows = await sql.query<EffectRow>(
      `select due.* from unnest($1::text[], $2::int[]) as known(name, room), lateral (
         select name, partition, failures, delivery from hubbub.effects
         where name = known.name and due_at <= $4 and partition = any($3::smallint[]) and id <> all($5::text[])
         order by due_at limit known.room) due`,
      [names, room, partitions, now, [...this.#claimedIds]],
    );

    for (const [name, claimed] of groupBy(rows, (row) => row.name)) {
      const jobs: Job[] = [];
      for (const job of claimed.map(toJob)) {
        const verdict = condemned.get(job.delivery.id);
        this.#claimedIds.add(job.delivery.id);
        if (verdict) this.ended.push({ job, error: new FinalError(verdict.message) });
        else jobs.push(job);
      }
      const effect = this.#effects.get(name) as Effect<unknown, unknown>;
      while (jobs.length > 0) void this.#call(name, effect, jobs.splice(0, effect.batchSize));
    }
    return next?.dueAt ?? Number.POSITIVE_INFINITY;
  }

  /** The oldest ended attempts have been committed. */
  forget(count: number): void {
    for (const { job } of this.ended.splice(0, count)) this.#claimedIds.delete(job.delivery.id);
  }

  /** The calls of an effect or a webhook that was removed would otherwise wait, and hold their actors, for ever. */
  async #failOrphans(sql: Sql, partitions: readonly number[], now: number): Promise<void> {
    const rows = await sql.query<EffectRow>(
      `select name, partition, failures, delivery from hubbub.effects
       where name <> all($1::text[]) and partition = any($2::smallint[]) and due_at < $3 limit ${MAX_JOBS_PER_CLAIM}`,
      [[...this.#effects.keys()], partitions, now - ORPHANED_AFTER_MS],
    );
    this.#nextSweepAt = now + ORPHAN_SWEEP_EVERY_MS;
    for (const job of rows.map(toJob)) {
      const { id, kind, actor, actorVersion = 0 } = job.delivery;
      const awaitsNewerCode = kind === 'effect' && actorVersion > (this.#actors.get(actor)?.version ?? 0);
      if (awaitsNewerCode || this.#claimedIds.has(id)) continue;
      this.#claimedIds.add(id);
      this.ended.push({ job, error: new FinalError(`The config no longer defines ${effectName(job.delivery)}.`) });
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
