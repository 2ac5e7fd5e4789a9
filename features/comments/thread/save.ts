// Every change of a comment goes through here, which keeps its tally and its root's in step.
import { findMentions } from '../../common/index.ts';
import { targetActor } from '../../targets/index.ts';
import { type StoredComment, stampsOf, type Tally, type ThreadContext } from './stored.ts';

export const refuseMissing = (context: ThreadContext): never =>
  context.reject('not_found', 'There is no such comment.');

export const findComment = (context: ThreadContext, id: string): StoredComment =>
  context.entries.comments.get(id) ?? refuseMissing(context);

/**
 * Its author may reply to or like a held comment, as they cannot know at its 202 that it will be held. Anyone may if
 * it waits only because the database was slow, since the answer may sit in the same backlog.
 */
export function checkMayAnswer(context: ThreadContext, { status, author, holds }: StoredComment): void {
  const isOnItsWay = author.id === context.caller.id || holds.every((hold) => hold === 'target');
  if (status !== 'visible' && !(status === 'held' && isOnItsWay)) refuseMissing(context);
}

/** By way of the target, which knows its owner and state as they are now, however long the comment was held. */
function announce(context: ThreadContext, commentId: string, comment: StoredComment): void {
  const { target, author, replyTo, text } = comment;
  comment.isAnnounced = true;
  const mentions = findMentions(text);
  const hasListener = replyTo ? replyTo.id !== author.id : !stampsOf(context).isOwnerless;
  if (!hasListener && mentions.length === 0) return;
  context.send(targetActor, target, 'announce', { commentId, by: author.id, replyToId: replyTo?.id, mentions });
}

function countReply(context: ThreadContext, difference: number): void {
  const { tallies } = context.entries;
  const root = tallies.get(context.key) as Tally;
  root.replies += difference;
  tallies.set(context.key, root);
  const placeholderChanges = root.status !== 'visible' && root.isListed !== root.replies > 0;
  if (placeholderChanges) saveComment(context, context.key, findComment(context, context.key));
}

export function saveComment(context: ThreadContext, id: string, comment: StoredComment): void {
  const { comments, tallies } = context.entries;
  const { target, place, status } = comment;
  const before = tallies.get(id);
  const wasVisible = before?.status === 'visible';
  const isVisible = status === 'visible';
  const isListed = isVisible || (before?.replies ?? 0) > 0;
  comment.isListed = isListed;
  if (wasVisible && !isVisible) comment.withdrawals++;
  if (isVisible && !comment.isAnnounced) announce(context, id, comment);
  comments.set(id, comment);
  tallies.set(id, { likes: 0, replies: 0, ...before, target, place, status, isListed });
  if (id !== context.key && isVisible !== wasVisible) countReply(context, isVisible ? 1 : -1);
}
