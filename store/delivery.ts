import type { Envelope } from '../protocol/envelope.ts';
import { decodeEnvelope } from '../protocol/envelope.ts';
import type { FailureCode } from '../protocol/errors.ts';

/**
 * An envelope inside the processor, as it is stored in mail, timers, effects, parked messages and dead letters.
 * Only an `event` has an outcome. For `effect` and `result`, `message` names the effect; for `webhook` and
 * `sink`, the receiver.
 */
export interface Delivery extends Envelope {
  kind: 'event' | 'record' | 'send' | 'timer' | 'effect' | 'webhook' | 'sink' | 'result' | 'expire' | 'resume';
  /** The user whose event led to it, so that their erasure finds it. A timer belongs to its actor, and has none. */
  causedBy?: string;
  /** Set on a dead letter whose actor was deleted. Redriven, it must not bring that actor back. */
  isOrphan?: boolean;
  /** Set on an effect that is called again after its `failed` has run, which must not run a second time. */
  hasFailed?: boolean;
}

export interface EffectFailure {
  message: string;
  timedOut: boolean;
}

export interface ResultPayload {
  effectId: string;
  input: unknown;
  value?: unknown;
  failure?: EffectFailure;
}

/** A delivery in a batch, with where it came from. */
export interface Item {
  delivery: Delivery;
  partition: number;
  from: 'log' | 'mail' | 'parked' | 'timer' | 'effect';
  parkedSequence?: number;
  timer?: { name: string; dueAt: number };
  /** For the `resume` of an actor that is being deleted: the next of its entries. */
  purge?: { entries: { entry: string; value: Buffer }[]; isLast: boolean };
}

export interface Failure {
  code: FailureCode;
  message: string;
  stack?: string;
}

export const WEBHOOK_PREFIX = 'webhook/';

export function effectName({ kind, actor, message }: Pick<Delivery, 'kind' | 'actor' | 'message'>): string {
  return kind === 'webhook' ? WEBHOOK_PREFIX + message : `${actor}.${message}`;
}

export function decodeEvent(value: Uint8Array, now: number, recordedAt?: number): Delivery {
  return Object.assign(decodeEnvelope(value, now, recordedAt), { kind: 'event' as const });
}
