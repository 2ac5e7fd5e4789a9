// The engine's own steps on an actor: timers, holds and deletion.
import { STATE } from '../platform/store/entries.ts';
import { changeControl, readControl } from './control.ts';
import { type Delivery, type Item, RESUME_TIMER } from './delivery.ts';
import type { Turn } from './turn.ts';

/** Left by a parked message that cannot run yet, so that none behind it overtakes it. */
export const STUCK = 'stuck';
const DESTROYED = 'destroyed';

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

const resumeSoon = (turn: Turn, item: Item) => setTimer(turn, item, RESUME_TIMER, 0);

/** Ends one hold, or all. */
export function release(turn: Turn, item: Item, effectId?: string): void {
  if (readControl(turn).holds.length === 0) return;
  const { holds, parkedCount } = changeControl(turn, (control) => ({
    holds: effectId ? control.holds.filter((held) => held !== effectId) : [],
  }));
  if (holds.length === 0 && parkedCount > 0) resumeSoon(turn, item);
}

/** The state goes at once. The entries, of which there may be millions, go a page at a time through `resume`. */
export function destroy(turn: Turn, item: Item): void {
  turn.write(STATE, null);
  turn.note(DESTROYED);
  changeControl(turn, () => ({ holds: [], deleting: true }));
  turn.intend((plan) => plan.forgetActor(turn.actor));
  resumeSoon(turn, item);
}

/** Runs after the page of parked messages that it brought into the batch. */
export function resume(turn: Turn, item: Item): void {
  if (item.purge) {
    for (const { entry, value } of item.purge.entries) turn.purge(entry, value);
    if (item.purge.isLast) changeControl(turn, () => ({ deleting: false }));
  }
  const { deleting, parkedCount } = readControl(turn);
  if (deleting || (parkedCount > 0 && !turn.isNoted(STUCK))) resumeSoon(turn, item);
  else cancelTimer(turn, RESUME_TIMER);
}
