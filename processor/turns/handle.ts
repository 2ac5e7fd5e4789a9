// Calls the adopter's handler for one delivery and records how it ended.

import { isPromise } from 'node:util/types';
import { SYNC_REMEDY } from '../../api/check-definition.ts';
import type { RunnableActor } from '../../api/define-actor.ts';
import { DefinitionError, toError } from '../../platform/errors.ts';
import { childTraceparent } from '../../platform/telemetry/spans.ts';
import type { Outcome } from '../../protocol/envelope.ts';
import { copyPlain } from '../../protocol/plain-data.ts';
import { isSampled } from '../../protocol/traceparent.ts';
import type { AnswerPayload, Delivery, Failure, Item, ResultPayload } from '../../store/delivery.ts';
import { answerOf } from '../../store/delivery.ts';
import { stopAwaiting } from './answers.ts';
import type { Draft } from './draft.ts';
import { ERASED } from './erasure-messages.ts';
import type { Surroundings } from './surroundings.ts';
import { TurnContext } from './turn-context.ts';

function findMismatch(actor: RunnableActor, { kind, message, payload }: Delivery): Failure | undefined {
  const unknown = (): Failure => ({ code: 'unknown_message', message: `"${actor.name}" takes no "${message}".` });
  if (kind === 'result') return actor.effects.has(message) ? undefined : unknown();
  if (kind === 'answer') {
    const answer = actor.answers.get(message);
    if (!answer) return unknown();
    const { value, failure } = payload as AnswerPayload;
    const fault = failure ? undefined : answer.checkResult?.(value);
    return fault && { code: 'invalid_payload', message: `result${fault.path} ${fault.problem}.` };
  }
  const type = actor.messages.get(message);
  if (!type) return unknown();
  const fault = type.check(payload);
  return fault && { code: 'invalid_payload', message: `payload${fault.path} ${fault.problem}.` };
}

// A handler may run again, and its message may become a dead letter, so it changes only a copy.
function call(actor: RunnableActor, { kind, message, payload }: Delivery, context: TurnContext): unknown {
  if (kind === 'answer') {
    const { input, from, value, failure } = copyPlain(payload) as AnswerPayload;
    const answer = actor.answers.get(message);
    return failure ? answer?.failed?.(context, failure, input, from) : answer?.done?.(context, value, input, from);
  }
  if (kind !== 'result') return actor.handlers.get(message)?.(context, copyPlain(payload));
  const { input, value, failure } = copyPlain(payload) as ResultPayload;
  const effect = actor.effects.get(message);
  return failure ? effect?.failed?.(context, failure, input) : effect?.done?.(context, value, input);
}

function run(
  actor: RunnableActor,
  item: Item,
  draft: Draft,
  around: Surroundings,
  traceparent?: string,
): Outcome | Failure {
  const context = new TurnContext(actor, item, draft, around, traceparent);
  const start = draft.mark();
  let thrown: Error | undefined;
  around.marker.begin(item.delivery.id);
  try {
    const returned = call(actor, item.delivery, context);
    if (isPromise(returned)) {
      returned.catch(() => {});
      throw new DefinitionError(`Actor "${actor.name}"`, 'a handler returned a promise', SYNC_REMEDY);
    }
    if (!context.rejection) {
      context.save();
      return { status: 'applied', result: context.result };
    }
  } catch (error) {
    if (!context.rejection) thrown = toError(error);
  } finally {
    around.marker.end();
    context.close();
  }
  draft.goBackTo(start);
  if (thrown) return { code: 'handler_threw', message: String(thrown.message), stack: thrown.stack };
  const { kind, message, answerTo } = item.delivery;
  if (kind === 'event' || message === ERASED || answerTo?.handlesFailure)
    return { status: 'rejected', error: context.rejection };
  // Nobody else would be told.
  return { code: 'rejected', message: `${context.rejection?.code}: ${context.rejection?.message}` };
}

export function handle(actor: RunnableActor | undefined, item: Item, draft: Draft, around: Surroundings): void {
  const { delivery } = item;
  const ownSpan = isSampled(delivery.traceparent) ? childTraceparent(delivery.traceparent) : undefined;
  const ending: Outcome | Failure = actor
    ? (around.condemned.get(delivery.id) ??
      findMismatch(actor, delivery) ??
      run(actor, item, draft, around, ownSpan ?? delivery.traceparent))
    : { code: 'unknown_message', message: `No actor is named "${delivery.actor}".` };

  if (delivery.kind === 'answer' && 'status' in ending) stopAwaiting(draft, delivery);
  // A send that became a dead letter has not ended. Its redrive or its discarding will answer.
  if (delivery.answerTo && 'status' in ending) {
    const send = { ...delivery, traceparent: ownSpan ?? delivery.traceparent };
    const answer = answerOf(send, { value: ending.result, failure: ending.error }, around.now);
    draft.intend((plan) => plan.mail.push(...answer));
  }
  if (ownSpan) {
    const written = draft.written();
    draft.intend((plan) => plan.traces.add(item, ownSpan, ending, written));
  }
  draft.intend((plan) => ('status' in ending ? plan.settle(item, ending, ownSpan) : plan.fail(item, ending, ownSpan)));
}
