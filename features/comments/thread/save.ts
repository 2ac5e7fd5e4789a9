// Every change of a comment goes through here, which keeps its tally and its root's in step.

import { crc32 } from 'node:zlib';
import { findMentions, MAX_MENTIONS } from '../../common/index.ts';
import { targetActor } from '../../targets/index.ts';
import type { Extras } from '../extras.ts';
import { emitNewStatus } from './acts.ts';
import { type StoredComment, stampsOf, type Tally, type ThreadContext } from './stored.ts';

export const refuseMissing = (context: ThreadContext): never =>
  context.reject('not_found', 'There is no such comment.');

export const findComment = (context: ThreadContext, id: string): StoredComment =>
  context.entries.comments.get(id) ?? refuseMissing(context);

/**
 * Its author may reply to or like a held comment, as they cannot know at its 202 that it will be held. Anyone may if
 * it waits only because its checks could not be made, since the answer may sit in the same backlog.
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

export const checksumsOf = (userIds: string[]): number[] => userIds.map((id) => crc32(id));

/** Edits may add mentions until the comment has had its ten. */
function announceEdit(context: ThreadContext, commentId: string, comment: StoredComment, known: number[]): void {
  const added = findMentions(comment.text).filter((id) => !known.includes(crc32(id)));
  const mentions = added.slice(0, MAX_MENTIONS - known.length);
  if (mentions.length === 0) return;
  comment.mentioned = [...known, ...checksumsOf(mentions)];
  context.send(targetActor, comment.target, 'announce', { commentId, by: comment.author.id, mentions, isEdit: true });
}

/** Tells the backend which files the comment no longer needs. Nobody may subscribe to the channel: it is for webhooks. */
export function releaseFiles(
  context: ThreadContext,
  commentId: string,
  before: StoredComment,
  kept: Extras = {},
): void {
  const urls = new Set(before.attachments?.map(({ url }) => url));
  for (const { url } of kept.attachments ?? []) urls.delete(url);
  if (urls.size === 0) return;
  const { target, author } = before;
  context.publish('attachments:removed', {
    kind: 'attachments.removed',
    commentId,
    target,
    authorId: author.id,
    urls: [...urls],
  });
}

/** Leaves nothing that its author wrote. */
export function deleteComment(context: ThreadContext, id: string, comment: StoredComment, authorId: string): void {
  const { attachments: _, data: __, mentioned: ___, ...rest } = comment;
  const emptied = { text: '', author: { id: authorId, name: null, picture: null }, replyTo: null };
  releaseFiles(context, id, comment);
  saveComment(context, id, { ...rest, ...emptied, holds: [], reportCount: 0, status: 'deleted' });
}

function countReply(context: ThreadContext, difference: number): void {
  const { tallies } = context.entries;
  const root = tallies.get(context.key) as Tally;
  root.replies += difference;
  tallies.set(context.key, root);
  const placeholderChanges = root.status !== 'visible' && root.isListed !== root.replies > 0;
  if (placeholderChanges) saveComment(context, context.key, findComment(context, context.key));
}

export function saveComment(context: ThreadContext, id: string, comment: StoredComment, isImported = false): void {
  const { comments, tallies } = context.entries;
  const { target, place, status } = comment;
  const before = tallies.get(id);
  const wasVisible = before?.status === 'visible';
  const isVisible = status === 'visible';
  const isListed = isVisible || (before?.replies ?? 0) > 0;
  comment.isListed = isListed;
  if (wasVisible && !isVisible) comment.withdrawals++;
  if (isVisible && !comment.isAnnounced) announce(context, id, comment);
  if (isVisible && comment.mentioned) announceEdit(context, id, comment, comment.mentioned);
  if (isVisible && !wasVisible && comment.parentId !== null) {
    const isOrphan = tallies.get(comment.parentId)?.status !== 'visible';
    if (isOrphan || comment.isOrphan) comment.isOrphan = isOrphan;
  }
  if (status !== before?.status && !isImported) emitNewStatus(context, id, comment, !before);
  comments.set(id, comment);
  tallies.set(id, { likes: 0, replies: 0, ...before, target, place, status, isListed });
  if (id !== context.key && isVisible !== wasVisible) countReply(context, isVisible ? 1 : -1);
}
