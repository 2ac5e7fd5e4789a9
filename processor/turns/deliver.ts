// Decides whether a delivery runs now or must wait.

import { DEFAULT_PARKED_LIMIT } from '../../api/define-actor.ts';
import type { Item, ResultPayload } from '../../store/delivery.ts';
import { STATE, versionOf } from '../../store/entries.ts';
import { BatchTooHeavy } from '../commits/batch-budget.ts';
import { changeControl, readControl } from './control.ts';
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
import type { Surroundings } from './surroundings.ts';
import type { Turn } from './turn.ts';

function wait(item: Item, turn: Turn, isUrgent: boolean, parkedLimit: number): void {
  if (item.from === 'parked') {
    turn.note(STUCK);
  } else if (item.timer) {
    deferTimer(turn, item, item.timer);
  } else if (!isUrgent && readControl(turn).parkedCount >= parkedLimit) {
    const message = `The actor already has ${parkedLimit} waiting messages.`;
    turn.intend((plan) => plan.fail(item, { code: 'too_many_parked', message }));
  } else {
    changeControl(turn, ({ parkedCount }) => ({ parkedCount: parkedCount + 1 }));
    turn.intend((plan) => plan.park(item, turn.actor, isUrgent));
  }
}

export function deliver(item: Item, turn: Turn, around: Surroundings): void {
  const { delivery, timer, parkedSequence } = item;
  const { kind } = delivery;
  if (around.load.weight > around.load.limit) throw new BatchTooHeavy();
  if (kind === 'resume') return resume(turn, item);
  if (kind === 'effect' || kind === 'webhook') return turn.intend((plan) => plan.startEffect(item.partition, delivery));
  if (delivery.isOrphan || (timer && isTimerOutdated(turn, timer.name))) return;

  const actor = around.actors.get(delivery.actor);
  const control = readControl(turn);
  if (item.from === 'effect' && control.deleting) return;

  const state = turn.read(STATE);
  const needsNewerCode = Math.max(delivery.actorVersion ?? 0, state ? versionOf(state) : 0) > (actor?.version ?? 0);
  const isUrgent =
    kind === 'result' || (kind !== 'expire' && actor?.messages.get(delivery.message)?.interrupt === true);
  const isBehindOthers =
    item.from === 'parked'
      ? turn.isNoted(STUCK)
      : control.parkedCount > 0 || (timer !== undefined && mustTimerQueue(turn));
  if (needsNewerCode || control.deleting || (!isUrgent && (control.holds.length > 0 || isBehindOthers))) {
    return wait(item, turn, isUrgent, actor?.parkedLimit ?? DEFAULT_PARKED_LIMIT);
  }

  if (parkedSequence !== undefined) {
    changeControl(turn, ({ parkedCount }) => ({ parkedCount: parkedCount - 1 }));
    turn.intend((plan) => plan.unpark(parkedSequence));
  }
  if (timer) cancelTimer(turn, timer.name);
  if (kind === 'expire') return expire(turn, item, actor?.expireAfterMs, around.now);
  if (kind === 'result') release(turn, item, (delivery.payload as ResultPayload).effectId);
  handle(actor, item, turn, around);
}
