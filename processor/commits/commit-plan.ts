import { getOrCreate } from '../../platform/maps.ts';
import { MeasurementBuffer } from '../../platform/telemetry/measurements.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import { isSampled, traceIdOf } from '../../protocol/traceparent.ts';
import { FrameBuilder } from '../../store/channels.ts';
import type { DeadLetterWrite } from '../../store/dead-letters.ts';
import type { Delivery, Failure, Item } from '../../store/delivery.ts';
import type { OutcomeHint } from '../../store/hints.ts';
import type { OutcomeWrite } from '../../store/outcomes.ts';
import type { TimerWrite } from '../../store/timers.ts';
import { BatchTraces } from './batch-traces.ts';

/** All that one batch will commit besides its entries, and what it will tell others afterwards. */
export class CommitPlan {
  readonly outcomes: OutcomeWrite[] = [];
  readonly outcomeHints: OutcomeHint[] = [];
  readonly mail: Delivery[] = [];
  readonly sinkEvents: Delivery[] = [];
  readonly timers = new Map<string, Map<string, TimerWrite | null>>();
  readonly restoredTimers: string[] = [];
  readonly forgottenActors: string[] = [];
  readonly startedEffects: { partition: number; delivery: Delivery }[] = [];
  readonly retriedEffects: { id: string; dueAt: number }[] = [];
  readonly endedEffects: string[] = [];
  readonly parked: { item: Item; actor: string; isUrgent: boolean }[] = [];
  readonly unparked: number[] = [];
  readonly deadLetters: DeadLetterWrite[] = [];
  readonly frames = new FrameBuilder();
  readonly traces = new BatchTraces();
  readonly measurements = new MeasurementBuffer();
  /** Counts by actor type and status. */
  readonly endings = new Map<string, Record<string, number>>();

  settle(item: Item, outcome: Outcome, ownSpan?: string): void {
    const { delivery, partition } = item;
    this.countEnding(delivery.actor, outcome.status);
    if (delivery.kind !== 'event') return;
    const { id, traceparent, caller } = delivery;
    const isBare = outcome.result === undefined && !outcome.error;
    const signed = isBare ? outcome : { ...outcome, sentBy: caller?.id };
    const stored = isSampled(traceparent) ? { ...signed, traceId: traceIdOf(traceparent) } : signed;
    this.outcomes.push({ partition, id, outcome: stored, mayExist: item.from !== 'log' });
    this.announce(item, outcome, ownSpan);
  }

  announce({ delivery, partition }: Item, { status, result, error }: Outcome, ownSpan?: string): void {
    if (!delivery.caller || status === 'pending') return;
    this.outcomeHints.push([delivery.caller.id, delivery.id, partition, { status, result, error }, ownSpan ?? null]);
  }

  /** The error's text is for operators. The caller learns only its code. */
  fail(item: Item, failure: Failure, ownSpan?: string): void {
    this.deadLetters.push({ partition: item.partition, failure, delivery: item.delivery });
    const error = { code: failure.code, message: 'The event could not be applied. It is kept as a dead letter.' };
    this.settle(item, { status: 'failed', error }, ownSpan);
  }

  /** A parked event gets a pending outcome, which is how a repeat of it is recognised. */
  park(item: Item, actor: string, isUrgent: boolean): void {
    this.parked.push({ item, actor, isUrgent });
    this.settle(item, { status: 'pending' });
  }

  unpark(sequence: number): void {
    this.unparked.push(sequence);
  }

  setTimer(timer: TimerWrite): void {
    getOrCreate(this.timers, timer.actor, () => new Map()).set(timer.name, timer);
  }

  cancelTimer(actor: string, name: string): void {
    getOrCreate(this.timers, actor, () => new Map()).set(name, null);
  }

  /** Drops its timers. Its effects still run, but their results go nowhere. */
  forgetActor(actor: string): void {
    this.timers.delete(actor);
    this.forgottenActors.push(actor);
  }

  startEffect(partition: number, delivery: Delivery): void {
    this.startedEffects.push({ partition, delivery });
  }

  publish(channel: string, eventJson: string, traceparent: string | undefined): void {
    this.frames.add(channel, eventJson, isSampled(traceparent) ? traceparent : undefined);
  }

  countEnding(actorType: string, status: string): void {
    const counts = getOrCreate(this.endings, actorType, (): Record<string, number> => ({}));
    counts[status] = (counts[status] ?? 0) + 1;
  }
}
