// A check that cannot be made never passes. A new comment is held until it can be, and any other write gets a 503.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Check, type PendingEvent, Problem, problem } from '../../../index.ts';
import { isGranted, isStaff } from '../../targets/index.ts';
import { addHold, stampsOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

const PATIENCE_MS = 2000;
const FIRST_PAUSE_MS = 10;

const notYet = () => problem('unavailable', 'This write cannot be checked yet. Retry with the same Idempotency-Key.');
export const isPost = ({ actor, message }: PendingEvent): boolean => actor === thread && message === 'post';
export const isWriting = (event: PendingEvent): boolean =>
  isPost(event) || (event.actor === thread && event.message === 'edit');

/** For what a valid id names. If that is not stored, it has been accepted and is on its way. */
export async function onceApplied<Value>(read: () => Value | undefined | Promise<Value | undefined>): Promise<Value> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs *= 2) {
    const value = await read();
    if (value !== undefined) return value;
    if (pauseMs > PATIENCE_MS / 2) throw notYet();
    await sleep(pauseMs);
  }
}

export function withPatience(check: Check): Check {
  return (event, request) => {
    const checking = check(event, request);
    if (!(checking instanceof Promise)) return;
    const isHeld = stampsOf(event).holds?.includes('target');
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => reject(notYet()), isHeld ? 0 : PATIENCE_MS);
      void checking.then(() => resolve(), reject).finally(() => clearTimeout(timer));
    }).catch((error) => {
      if (!(isPost(event) && error instanceof Problem && error.status === 503)) throw error;
      const { target } = event.payload as { target: string };
      const stamps = { isGranted: isGranted(target, request), isStaff: isStaff(request.caller) };
      if (!isHeld) Object.assign(addHold(event, 'target'), stamps);
    });
  };
}
