// Nobody comments under the target of someone who has blocked them, or answers that person.
import { LRUCache } from 'lru-cache';
import { type Check, type NodeServices, Problem, rootIdOf } from '../../../index.ts';
import { andThen, perNode } from '../../common/index.ts';
import { hasBlocked } from '../../social/index.ts';
import { rememberTarget } from '../lookup.ts';
import { thread } from '../thread/thread.ts';
import { isPost, isWriting, onceApplied } from './patience.ts';
import { targetOf } from './target.ts';

type Written = { id: string; parentId?: string | null };
type Origin = { authorId: string; parentId?: string | null };

const newMemory = () => new LRUCache<string, Origin>({ max: 20_000 });
const answeredOn = perNode(newMemory);
/** Kept apart, so that a storm of new comments does not push out the ones that it answers. */
const postedOn = perNode(newMemory);
const readComment = (node: NodeServices, id: string) => node.read(thread.collections.comments, rootIdOf(id), id);

/** So that what follows a new comment through this node need not wait until that is applied. */
export const rememberPost: Check = (event, { node, caller }) => {
  if (!isPost(event)) return;
  const { id, parentId, target } = event.payload as Written & { target: string };
  postedOn(node).set(id, { authorId: caller.id, parentId });
  if (id === event.key) rememberTarget(id, target);
};

async function readOrigin(node: NodeServices, id: string): Promise<Origin> {
  const { author, parentId } = await onceApplied(() => readComment(node, id));
  return { authorId: author.id, parentId };
}

async function findWritten(node: NodeServices, id: string): Promise<Origin> {
  const origin = answeredOn(node).get(id) ?? postedOn(node).peek(id) ?? (await readOrigin(node, id));
  answeredOn(node).set(id, origin);
  return origin;
}

async function checkParent(node: NodeServices, parentId: string | null | undefined, userId: string): Promise<void> {
  if (!parentId) return;
  const { authorId } = await findWritten(node, parentId);
  if (authorId === userId || !(await hasBlocked(node, authorId, userId))) return;
  // Its author may have been erased since this node learnt who that was.
  if ((await readComment(node, parentId))?.status === 'deleted') return;
  throw new Problem(403, 'blocked', 'This user does not accept your replies.');
}

export const checkParentsBlock: Check = (event, { node, caller }) => {
  if (!isWriting(event)) return;
  const { id, parentId } = event.payload as Written;
  if (isPost(event)) return parentId ? checkParent(node, parentId, caller.id) : undefined;
  return findWritten(node, id).then((own) =>
    own.authorId === caller.id ? checkParent(node, own.parentId, caller.id) : undefined,
  );
};

export const checkOwnersBlock: Check = (event, { node, caller }) => {
  if (!isWriting(event)) return;
  return andThen(targetOf(node, event), ({ rules: { ownerId } }) => {
    if (ownerId === null || ownerId === caller.id) return;
    return hasBlocked(node, ownerId, caller.id).then((isBlocked) => {
      if (isBlocked) throw new Problem(403, 'blocked', "This target's owner does not accept your comments.");
    });
  });
};
