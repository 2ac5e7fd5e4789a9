// Decides whether a delivery runs now or must wait.

import { DEFAULT_PARKED_LIMIT } from '../../api/define-actor.ts';
import type { Item, ResultPayload } from '../../store/delivery.ts';
import { STATE } from '../../store/entries.ts';
import { BatchTooHeavy } from '../commits/batch-budget.ts';
import { isAwaited, stopAwaiting } from './answers.ts';
import { changeControl, readControl } from './control.ts';
import type { Draft } from './draft.ts';
import { ERASED } from './erasure-messages.ts';
import { handle } from './handle.ts';
import {
  cancelTimer,
  deferTimer,
  expire,
  isTimerOutdated,
  mustTimerQueue,
  release,
  resume,
  STUCK,
} from './lifecycle.ts';
import { fireRepeat, isRepeating } from './repeats.ts';
import type { Surroundings } from './surroundings.ts';

function wait(item: Item, draft: Draft, isUrgent: boolean, parkedLimit: number): void {
  if (item.from === 'parked') {
    draft.note(STUCK);
  } else if (item.timer) {
    deferTimer(draft, item, item.timer);
  } else if (!isUrgent && readControl(draft).parkedCount >= parkedLimit) {
    const message = `The actor already has ${parkedLimit} waiting messages.`;
    draft.intend((plan) => plan.fail(item, { code: 'too_many_parked', message }));
  } else {
    changeControl(draft, ({ parkedCount }) => ({ parkedCount: parkedCount + 1 }));
    draft.intend((plan) => plan.park(item, draft.actor, isUrgent));
  }
}

export function deliver(item: Item, draft: Draft, around: Surroundings): void {
  const { delivery, timer, parkedSequence } = item;
  const { kind } = delivery;
  if (around.load.weight > around.load.limit) throw new BatchTooHeavy();
  if (kind === 'resume') return resume(draft, item);
  if (kind === 'effect' || kind === 'webhook')
    return draft.intend((plan) => plan.startEffect(item.partition, delivery));
  if (kind === 'sink') return draft.intend((plan) => plan.sinkEvents.push(delivery));
  if (kind === 'answer' && delivery.isOrphan) return stopAwaiting(draft, delivery);
  if (delivery.isOrphan || (timer && isTimerOutdated(draft, timer.name))) return;

  const actor = around.actors.get(delivery.actor);
  const control = readControl(draft);
  if (item.from === 'effect' && control.deleting) return;

  const needsNewerCode = Math.max(delivery.actorVersion ?? 0, draft.read(STATE)?.version ?? 0) > (actor?.version ?? 0);
  const isUrgent =
    kind === 'result' ||
    kind === 'answer' ||
    (kind !== 'expire' && actor?.messages.get(delivery.message)?.interrupt === true);
  const isBehindOthers =
    item.from === 'parked'
      ? draft.isNoted(STUCK)
      : control.parkedCount > 0 || (timer !== undefined && mustTimerQueue(draft));
  if (needsNewerCode || control.deleting || (!isUrgent && (control.holds.length > 0 || isBehindOthers))) {
    return wait(item, draft, isUrgent, actor?.parkedLimit ?? DEFAULT_PARKED_LIMIT);
  }

  if (parkedSequence !== undefined) {
    changeControl(draft, ({ parkedCount }) => ({ parkedCount: parkedCount - 1 }));
    draft.intend((plan) => plan.unpark(parkedSequence));
  }
  if (timer) cancelTimer(draft, timer.name);
  if (kind === 'expire') return expire(draft, item, actor?.expireAfterMs, around.now);
  if (kind === 'result') release(draft, item, (delivery.payload as ResultPayload).effectId);
  if (kind === 'answer' && (delivery.message === ERASED || !isAwaited(draft, delivery)))
    return stopAwaiting(draft, delivery);
  const due = timer && isRepeating(timer.name) ? fireRepeat(draft, item, timer.name, around.now) : item;
  if (due) handle(actor, due, draft, around);
}
