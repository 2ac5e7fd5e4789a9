import { LRUCache } from 'lru-cache';
import { type Check, type NodeServices, Problem } from '../../../index.ts';
import { andThen, perNode } from '../../common/index.ts';
import { hasBlocked } from '../../social/index.ts';
import { thread } from '../thread/thread.ts';
import { unlessAway } from '../unless-away.ts';

// A comment keeps its author until that user is erased, and their blocks with them.
const authorIdsOf = perNode(() => new LRUCache<string, string>({ max: 20_000 }));

async function isBlocked(node: NodeServices, rootId: string, parentId: string, userId: string): Promise<boolean> {
  const authorIds = authorIdsOf(node);
  const authorId =
    authorIds.get(parentId) ?? (await node.read(thread.collections.comments, rootId, parentId))?.author.id;
  if (authorId === undefined) return false;
  authorIds.set(parentId, authorId);
  return authorId !== userId && hasBlocked(node, authorId, userId);
}

/** Refuses a reply to someone who has blocked its author. If one slips past, their inbox still drops its notice. */
export const checkBlocks: Check = ({ actor, key, message, payload }, { node, caller }) => {
  const parentId = actor === thread && message === 'post' ? (payload as { parentId?: string }).parentId : undefined;
  if (parentId === undefined) return;
  return andThen(unlessAway(isBlocked(node, key, parentId, caller.id)), (blocked) => {
    if (blocked) throw new Problem(403, 'blocked', 'This user does not accept your replies.');
  });
};
