// What others do to a comment: report it, approve or hide it, and end its holds.

import { type Static, Type } from '../../../index.ts';
import { audit } from '../../common/index.ts';
import { targetChannel } from '../../targets/index.ts';
import type { threadAddress } from './addresses.ts';
import { findComment, refuseMissing, saveComment } from './save.ts';
import { type Status, type StoredComment, type ThreadContext, userKey } from './stored.ts';

export const Decision = Type.Object({
  id: Type.String(),
  action: Type.Enum(['approve', 'reject', 'remove']),
  by: Type.String(),
  reason: Type.Optional(Type.String()),
  /** Refuses the decision if the comment has been edited since the moderator read it. */
  editCount: Type.Optional(Type.Integer()),
});

/** By id alone, since nothing says that the author may still read the target. */
function saveJudged(context: ThreadContext, id: string, comment: StoredComment, before: Status): void {
  const { author, status } = comment;
  saveComment(context, id, comment);
  if (status !== before)
    context.publish(`user:${author.id}`, { kind: 'comment.status', id, rootId: context.key, status });
}

export function decide(context: ThreadContext, { id, action, by, reason, editCount }: Static<typeof Decision>): void {
  const comment = findComment(context, id);
  if (comment.status === 'deleted') return action === 'approve' ? refuseMissing(context) : undefined;
  if (editCount !== undefined && editCount !== comment.editCount) {
    context.reject('conflict', 'The comment has been edited since.');
  }
  const status = action === 'approve' ? 'visible' : 'hidden';
  if (status === comment.status && comment.reportCount === 0) return;
  audit(context, { by, action, reason, target: comment.target, commentId: id, userId: comment.author.id });
  const decisionCount = (comment.decisionCount ?? 0) + 1;
  saveJudged(context, id, { ...comment, status, holds: [], reportCount: 0, decisionCount }, comment.status);
}

const HOLDS_AFTER = { allow: [], review: ['flagged'], unknown: ['unchecked'] } as const;

export function takeVerdict(context: ThreadContext, given: Static<typeof threadAddress.schemas.verdict>): void {
  const { id, hold, verdict, editCount, reason = 'The outside check blocked it.' } = given;
  const comment = findComment(context, id);
  if (!comment.holds.includes(hold) || (editCount ?? comment.editCount) !== comment.editCount) return;
  if (verdict === 'block') return decide(context, { id, action: 'reject', by: 'hubbub', reason });
  const holds = [
    ...new Set([...comment.holds.filter((other) => other !== hold), ...(given.holds ?? HOLDS_AFTER[verdict])]),
  ];
  saveJudged(context, id, { ...comment, holds, status: holds.length > 0 ? 'held' : 'visible' }, comment.status);
}

/** Each reader counts once for a comment, and again if it has been both judged and edited since. */
export function report(context: ThreadContext, id: string, reason = ''): void {
  const userId = context.caller.id;
  const key = userKey(id, userId);
  const earlier = context.entries.reports.get(key);
  const comment = findComment(context, id);
  if (comment.status !== 'visible') refuseMissing(context);
  const { target, decisionCount, editCount } = comment;
  const isRepeat = earlier && (earlier.decisionCount === decisionCount || (earlier.editCount ?? 0) === editCount);
  if (isRepeat) return context.reply({ isRepeat });
  context.entries.reports.set(key, {
    target,
    commentId: id,
    userId,
    reason,
    at: context.acceptedAt,
    decisionCount,
    editCount,
  });
  saveComment(context, id, { ...comment, reportCount: comment.reportCount + 1 });
  context.emit(targetChannel(target), { kind: 'comment.reported', commentId: id, target, userId, reason });
}
