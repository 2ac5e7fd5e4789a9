import type { Envelope } from '../protocol/envelope.ts';
import { decodeEnvelope } from '../protocol/envelope.ts';
import type { FailureCode } from '../protocol/errors.ts';
import { childEnvelopeId } from '../protocol/ids.ts';

/**
 * An envelope inside the processor, as it is stored in mail, timers, effects, parked messages and dead letters.
 * Only an `event` has an outcome. For `effect` and `result`, `message` names the effect; for `webhook` and
 * `sink`, the receiver.
 */
export interface Delivery extends Envelope {
  kind:
    | 'event'
    | 'record'
    | 'send'
    | 'timer'
    | 'effect'
    | 'webhook'
    | 'sink'
    | 'result'
    | 'answer'
    | 'expire'
    | 'resume';
  /** The user whose event led to it, so that their erasure finds it. A timer belongs to its actor, and has none. */
  causedBy?: string;
  /** Set on a dead letter whose actor was deleted. Redriven, it must not bring that actor back. */
  isOrphan?: boolean;
  /** Set on an effect that is called again after its `failed` has run, which must not run a second time. */
  hasFailed?: boolean;
  /** Set on a send whose sender wants to know how it ended. `name` is that of the sender's answer. */
  answerTo?: { actor: string; key: string; version: number; name: string; handlesFailure: boolean };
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

/** What the receiver gave to `reject`, or the code `discarded` if an operator discarded the send's dead letter. */
export interface SendFailure {
  code: string;
  message: string;
}

export interface AnswerPayload {
  /** The send's payload, and its receiver's key. */
  input: unknown;
  from: string;
  value?: unknown;
  failure?: SendFailure;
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

export const answerIdOf = (send: Delivery): string => childEnvelopeId(send.id, 'answer');

/** Nothing, if the sender wants none. */
export function answerOf(send: Delivery, ending: Pick<AnswerPayload, 'value' | 'failure'>, now: number): Delivery[] {
  const { v, answerTo, causedBy, traceparent } = send;
  if (!answerTo) return [];
  const { actor, key, version: actorVersion, name: message } = answerTo;
  const payload: AnswerPayload = { input: send.payload, from: send.key, ...ending };
  const stamp = { acceptedAt: now, actorVersion, causedBy, traceparent };
  return [{ v, kind: 'answer', id: answerIdOf(send), actor, key, message, payload, ...stamp }];
}

export function decodeEvent(value: Uint8Array, now: number, recordedAt?: number): Delivery {
  return Object.assign(decodeEnvelope(value, now, recordedAt), { kind: 'event' as const });
}
