// The engine's own steps on an actor: timers, holds and deletion.

import type { Delivery, Item } from '../../store/delivery.ts';
import { STATE } from '../../store/entries.ts';
import { DEFERRED, EXPIRE_TIMER, RESUME_TIMER } from '../../store/timers.ts';
import { cellFrom } from '../commits/entry-cache.ts';
import { changeControl, readControl } from './control.ts';
import type { Draft } from './draft.ts';

/** Left by a parked message that cannot run yet, so that none behind it overtakes it. */
export const STUCK = 'stuck';
const DESTROYED = 'destroyed';
const RESTORING = 'restoring';

export function setTimer(draft: Draft, item: Item, name: string, dueAt: number, delivery?: Delivery): void {
  draft.note(`timer/${name}`);
  draft.intend((plan) => plan.setTimer({ actor: draft.actor, name, partition: item.partition, dueAt, delivery }));
}

export function cancelTimer(draft: Draft, name: string): void {
  draft.note(`timer/${name}`);
  draft.intend((plan) => plan.cancelTimer(draft.actor, name));
}

/** True if an earlier turn of this batch moved or cancelled a timer that was due when the batch began. */
export function isTimerOutdated(draft: Draft, name: string): boolean {
  return draft.isNoted(`timer/${name}`) || draft.isNoted(DESTROYED);
}

/** It stays a timer, so that the actor can still move or cancel it, and keeps its place among the others. */
export function deferTimer(draft: Draft, item: Item, { name, dueAt }: { name: string; dueAt: number }): void {
  setTimer(draft, item, name, DEFERRED + dueAt, item.delivery);
  if (!draft.isNoted(RESTORING)) changeControl(draft, () => ({ hasDeferredTimers: true }));
}

export const mustTimerQueue = (draft: Draft): boolean =>
  readControl(draft).hasDeferredTimers === true || draft.isNoted(RESTORING);

const resumeSoon = (draft: Draft, item: Item) => setTimer(draft, item, RESUME_TIMER, 0);

/** Ends one hold, or all. */
export function release(draft: Draft, item: Item, effectId?: string): void {
  if (readControl(draft).holds.length === 0) return;
  const { holds, parkedCount, hasDeferredTimers } = changeControl(draft, (control) => ({
    holds: effectId ? control.holds.filter((held) => held !== effectId) : [],
  }));
  if (holds.length === 0 && (parkedCount > 0 || hasDeferredTimers)) resumeSoon(draft, item);
}

/** The state goes at once. The entries, of which there may be millions, go a page at a time through `resume`. */
export function destroy(draft: Draft, item: Item): void {
  draft.write(STATE, null);
  draft.note(DESTROYED);
  changeControl(draft, () => ({ holds: [], deleting: true, hasDeferredTimers: false }));
  draft.intend((plan) => plan.forgetActor(draft.actor));
  resumeSoon(draft, item);
}

/** Goes by the present definition, which may allow a longer idle time than the one that set the timer, or any. */
export function expire(draft: Draft, item: Item, expireAfterMs: number | undefined, now: number): void {
  if (expireAfterMs === undefined) return;
  const dueAt = item.delivery.acceptedAt + expireAfterMs;
  if (dueAt > now) setTimer(draft, item, EXPIRE_TIMER, dueAt, item.delivery);
  else destroy(draft, item);
}

/** Runs after the page of parked messages that it brought into the batch. */
export function resume(draft: Draft, item: Item): void {
  if (item.purge) {
    for (const { entry, value } of item.purge.entries) {
      draft.learn(entry, cellFrom(value));
      draft.write(entry, null);
    }
    if (item.purge.isLast) changeControl(draft, () => ({ deleting: false }));
  }
  const { deleting, parkedCount, holds, hasDeferredTimers } = readControl(draft);
  if (hasDeferredTimers && parkedCount === 0 && holds.length === 0) {
    changeControl(draft, () => ({ hasDeferredTimers: false }));
    draft.note(RESTORING);
    draft.intend((plan) => plan.restoredTimers.push(draft.actor));
  }
  if (deleting || (parkedCount > 0 && !draft.isNoted(STUCK))) resumeSoon(draft, item);
  else cancelTimer(draft, RESUME_TIMER);
}
