// Holds a target's state against every write to its threads.
import { type Check, type PendingEvent, Problem, type WriteRequest } from '../../../index.ts';
import { type Awaitable, andThen } from '../../common/index.ts';
import { checkMayRead, isClosed, isGranted, isPublic, isStaff, mayRead, targetRules } from '../../targets/index.ts';
import { noSuchComment, targetOfThread } from '../lookup.ts';
import { addHold, stampsOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { unlessAway } from '../unless-away.ts';

function checkPost(event: PendingEvent, request: WriteRequest): Awaitable<void> {
  const { target } = event.payload as { target: string };
  return andThen(unlessAway(targetRules(request.node, target)), (rules) => {
    if (!rules) {
      stampsOf(event).isGranted = isGranted(target, request);
      return addHold(event, 'target');
    }
    checkMayRead(target, rules, request);
    if (isClosed(rules)) throw new Problem(403, 'target_closed', 'This target is closed to new comments.');
    if (rules.ownerId === null) stampsOf(event).isOwnerless = true;
  });
}

/** While the root is not applied, only its author has the id. While the database is away, holding the id must do. */
function checkOther(event: PendingEvent, request: WriteRequest): Awaitable<void> {
  const { node, caller } = request;
  const stamps = stampsOf(event);
  const reading = andThen(targetOfThread(node, event.key), (target) =>
    target === undefined ? undefined : andThen(targetRules(node, target), (rules) => ({ target, rules })),
  );
  return andThen(unlessAway(reading), (known) => {
    if (event.message === 'delete') {
      // Authors may always take back what they wrote, even where they can no longer read.
      if (isStaff(caller) || known?.rules.ownerId === caller.id) stamps.mayManage = true;
      return;
    }
    if (known && !mayRead(known.target, known.rules, request)) throw noSuchComment();
    if (!known || !isPublic(known.rules)) stamps.isRestricted = true;
  });
}

export const checkTarget: Check = (event, request) => {
  if (event.actor !== thread || event.message === 'decide') return;
  return event.message === 'post' ? checkPost(event, request) : checkOther(event, request);
};
