// Finding one comment from its id alone.
import { LRUCache } from 'lru-cache';
import { type NodeServices, problem, type RouteRequest, rootIdOf } from '../../index.ts';
import type { Awaitable } from '../common/index.ts';
import { COMMENT, type Comment, contentOf, toComment } from './shape.ts';
import { isStaff, mayRead, targetRules } from './targets/access.ts';
import { thread } from './thread/thread.ts';

export const noSuchComment = () => problem('not_found', 'There is no such comment.');

/** The id's thread. A made-up id is refused without a read. */
export function threadOf(node: NodeServices, id: string): string {
  if (!node.ids.isValid(COMMENT, id)) throw noSuchComment();
  return rootIdOf(id);
}

// A thread never moves, and ids differ between installations, so nothing here can go stale.
const targetsOfThreads = new LRUCache<string, string>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: (target) => 100 + target.length,
});

/** Undefined while the root has not been applied. */
export function targetOfThread(node: NodeServices, rootId: string): Awaitable<string | undefined> {
  return (
    targetsOfThreads.get(rootId) ??
    node.read(thread.state, rootId).then((state) => {
      if (state?.target) targetsOfThreads.set(rootId, state.target);
      return state?.target || undefined;
    })
  );
}

/** From the thread's own state, so it never trails an outcome. */
export async function readComment(request: RouteRequest, id: string): Promise<Comment> {
  const { node, caller } = request;
  const rootId = threadOf(node, id);
  const [comment, tally] = await Promise.all([
    node.read(thread.collections.comments, rootId, id),
    node.read(thread.collections.tallies, rootId, id),
  ]);
  if (!comment || !tally) throw noSuchComment();
  const rules = await targetRules(node, comment.target);
  const isInsider = comment.status !== 'deleted' && (comment.author.id === caller?.id || isStaff(caller));
  const isShown = comment.status === 'visible' || isInsider;
  if (!mayRead(comment.target, rules, request) || !(isShown || comment.isListed)) throw noSuchComment();
  return toComment({ id, ...tally, ...contentOf(comment, isShown) }, rules);
}
