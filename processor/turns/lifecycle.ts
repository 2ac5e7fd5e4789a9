// The engine's own steps on an actor: timers, holds and deletion.

import type { Delivery, Item } from '../../store/delivery.ts';
import { STATE } from '../../store/entries.ts';
import { DEFERRED, EXPIRE_TIMER, RESUME_TIMER } from '../../store/timers.ts';
import { changeControl, readControl } from './control.ts';
import type { Turn } from './turn.ts';

/** Left by a parked message that cannot run yet, so that none behind it overtakes it. */
export const STUCK = 'stuck';
const DESTROYED = 'destroyed';
const RESTORING = 'restoring';

export function setTimer(turn: Turn, item: Item, name: string, dueAt: number, delivery?: Delivery): void {
  turn.note(`timer/${name}`);
  turn.intend((plan) => plan.setTimer({ actor: turn.actor, name, partition: item.partition, dueAt, delivery }));
}

export function cancelTimer(turn: Turn, name: string): void {
  turn.note(`timer/${name}`);
  turn.intend((plan) => plan.cancelTimer(turn.actor, name));
}

/** True if an earlier turn of this batch moved or cancelled a timer that was due when the batch began. */
export function isTimerOutdated(turn: Turn, name: string): boolean {
  return turn.isNoted(`timer/${name}`) || turn.isNoted(DESTROYED);
}

/** It stays a timer, so that the actor can still move or cancel it, and keeps its place among the others. */
export function deferTimer(turn: Turn, item: Item, { name, dueAt }: { name: string; dueAt: number }): void {
  setTimer(turn, item, name, DEFERRED + dueAt, item.delivery);
  if (!turn.isNoted(RESTORING)) changeControl(turn, () => ({ hasDeferredTimers: true }));
}

export const mustTimerQueue = (turn: Turn): boolean =>
  readControl(turn).hasDeferredTimers === true || turn.isNoted(RESTORING);

const resumeSoon = (turn: Turn, item: Item) => setTimer(turn, item, RESUME_TIMER, 0);

/** Ends one hold, or all. */
export function release(turn: Turn, item: Item, effectId?: string): void {
  if (readControl(turn).holds.length === 0) return;
  const { holds, parkedCount, hasDeferredTimers } = changeControl(turn, (control) => ({
    holds: effectId ? control.holds.filter((held) => held !== effectId) : [],
  }));
  if (holds.length === 0 && (parkedCount > 0 || hasDeferredTimers)) resumeSoon(turn, item);
}

/** The state goes at once. The entries, of which there may be millions, go a page at a time through `resume`. */
export function destroy(turn: Turn, item: Item): void {
  turn.write(STATE, null);
  turn.note(DESTROYED);
  changeControl(turn, () => ({ holds: [], deleting: true, hasDeferredTimers: false }));
  turn.intend((plan) => plan.forgetActor(turn.actor));
  resumeSoon(turn, item);
}

/** Goes by the present definition, which may allow a longer idle time than the one that set the timer, or any. */
export function expire(turn: Turn, item: Item, expireAfterMs: number | undefined, now: number): void {
  if (expireAfterMs === undefined) return;
  const dueAt = item.delivery.acceptedAt + expireAfterMs;
  if (dueAt > now) setTimer(turn, item, EXPIRE_TIMER, dueAt, item.delivery);
  else destroy(turn, item);
}

/** Runs after the page of parked messages that it brought into the batch. */
export function resume(turn: Turn, item: Item): void {
  if (item.purge) {
    for (const { entry, value } of item.purge.entries) turn.purge(entry, value);
    if (item.purge.isLast) changeControl(turn, () => ({ deleting: false }));
  }
  const { deleting, parkedCount, holds, hasDeferredTimers } = readControl(turn);
  if (hasDeferredTimers && parkedCount === 0 && holds.length === 0) {
    changeControl(turn, () => ({ hasDeferredTimers: false }));
    turn.note(RESTORING);
    turn.intend((plan) => plan.restoredTimers.push(turn.actor));
  }
  if (deleting || (parkedCount > 0 && !turn.isNoted(STUCK))) resumeSoon(turn, item);
  else cancelTimer(turn, RESUME_TIMER);
}
