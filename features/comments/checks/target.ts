// Holds a target's state and rules against every write to its threads.
import { type Check, type NodeServices, type PendingEvent, Problem, type WriteRequest } from '../../../index.ts';
import { type Awaitable, andThen } from '../../common/index.ts';
import { charged, DAY_MS, limitOf } from '../../limits/index.ts';
import {
  checkMayRead,
  isClosed,
  isPublic,
  isStaff,
  mayRead,
  type TargetRules,
  targetRules,
} from '../../targets/index.ts';
import { noSuchComment, targetOfThread } from '../lookup.ts';
import { addHold, stampsOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { isPost, isWriting, onceApplied } from './patience.ts';

/** Without a promise, if this node knows the thread and the target. */
export function targetOf(node: NodeServices, event: PendingEvent): Awaitable<{ target: string; rules: TargetRules }> {
  const known = isPost(event) ? (event.payload as { target: string }).target : targetOfThread(node, event.key);
  const found = andThen(known, (target) => target ?? onceApplied(() => targetOfThread(node, event.key)));
  return andThen(found, (target) => andThen(targetRules(node, target), (rules) => ({ target, rules })));
}

function checkPost(event: PendingEvent, request: WriteRequest, target: string, rules: TargetRules): void {
  checkMayRead(target, rules, request);
  if (isClosed(rules)) throw new Problem(403, 'target_closed', 'This target is closed to new comments.');
  if (rules.ownerId === null) stampsOf(event).isOwnerless = true;
  if (!rules.commentRate) return;
  const limit = limitOf('target-comments', "A user's comments here", rules.commentRate, DAY_MS);
  charged({ limit, within: target }, event);
}

export const checkTarget: Check = (event, request) => {
  const { actor, message } = event;
  const { node, caller } = request;
  if (actor !== thread || message === 'decide') return;
  const stamps = stampsOf(event);
  if (message === 'delete' && isStaff(caller)) return void Object.assign(stamps, { mayManage: true });

  return andThen(targetOf(node, event), ({ target, rules }) => {
    if (message === 'post') checkPost(event, request, target, rules);
    // Authors may always take back what they wrote, even where they can no longer read.
    else if (message === 'delete') stamps.mayManage = rules.ownerId === caller.id;
    else if (!mayRead(target, rules, request)) throw noSuchComment();
    else if (!isPublic(rules)) stamps.isRestricted = true;
    if (rules.approveAll && isWriting(event) && !isStaff(caller)) addHold(event, 'approval');
  });
};
