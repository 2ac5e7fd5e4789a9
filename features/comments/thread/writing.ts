// What authors do: post, edit and delete.
import { type Static, Type } from '../../../index.ts';
import { TargetId } from '../../common/index.ts';
import { targetActor } from '../../targets/index.ts';
import { screeningAddress } from './addresses.ts';
import { decide } from './judging.ts';
import { checkMayAnswer, findComment, refuseMissing, saveComment } from './save.ts';
import { type StoredComment, stampsOf, type ThreadContext, timeOf } from './stored.ts';

export const Post = Type.Object({
  id: Type.String(),
  target: TargetId,
  parentId: Type.Optional(Type.String()),
  text: Type.String(),
  place: Type.Integer(),
  /** It keeps its place as given, and sends no notices. */
  isBackdated: Type.Optional(Type.Boolean()),
});

export const Edit = Type.Object({ id: Type.String(), text: Type.String(), windowMs: Type.Integer() });

/** Adds the holds that the ingress asked for, starts whatever will end them, and saves. */
function saveWithHolds(context: ThreadContext, id: string, comment: StoredComment): void {
  const { holds = [], releaseAt = context.now, isGranted = false } = stampsOf(context);
  const { target, parentId, author, text, editCount } = comment;
  if (comment.status !== 'hidden' && holds.length > 0) {
    comment.holds = [...new Set([...comment.holds, ...holds])];
    comment.status = 'held';
    if (holds.includes('rate'))
      context.setTimer(`rate/${id}`, releaseAt, 'verdict', { id, hold: 'rate', verdict: 'allow' });
    if (holds.includes('target')) context.send(targetActor, target, 'vet', { id, authorId: author.id, isGranted });
  }
  if (comment.holds.includes('checking'))
    context.send(screeningAddress, id, 'screen', { id, target, parentId, authorId: author.id, text, editCount });
  saveComment(context, id, comment);
  context.reply({ id, status: comment.status });
}

export function post(context: ThreadContext, given: Static<typeof Post>): void {
  const { id, target, parentId = null, text, place, isBackdated = false } = given;
  const { state, caller, entries } = context;
  const existing = entries.comments.get(id);
  if (existing) return context.reply({ id, status: existing.status });
  const parent = parentId === null ? undefined : findComment(context, parentId);
  if (parent && parent.target !== target) refuseMissing(context);
  if (parent) checkMayAnswer(context, parent);
  state.target = target;
  state.lastPlace = Math.max(place, state.lastPlace + 1);
  saveWithHolds(context, id, {
    target,
    parentId,
    author: { id: caller.id, name: caller.name ?? null, picture: caller.picture ?? null },
    replyTo: parent?.author ?? null,
    text,
    status: 'visible',
    holds: [],
    place: isBackdated ? place : state.lastPlace,
    editedAt: null,
    editCount: 0,
    isListed: false,
    withdrawals: 0,
    reportCount: 0,
    isAnnounced: isBackdated,
  });
}

function refuseStranger(context: ThreadContext, { status }: StoredComment): never {
  return status === 'visible' ? context.reject('forbidden', "This is someone else's comment.") : refuseMissing(context);
}

export function edit(context: ThreadContext, { id, text, windowMs }: Static<typeof Edit>): void {
  const comment = findComment(context, id);
  if (comment.author.id !== context.caller.id || comment.status === 'deleted') {
    refuseStranger(context, comment);
  }
  if (context.acceptedAt - timeOf(comment.place) >= windowMs) {
    context.reject('edit_window_closed', `A comment can be edited for ${windowMs / 1000} seconds.`);
  }
  if (text === comment.text) return context.reply({ id, status: comment.status });
  const { editCount, withdrawals, status } = comment;
  saveWithHolds(context, id, {
    ...comment,
    text,
    editedAt: context.acceptedAt,
    editCount: editCount + 1,
    withdrawals: withdrawals + Number(status === 'visible'),
  });
}

export function remove(context: ThreadContext, id: string): void {
  const comment = findComment(context, id);
  if (comment.author.id === context.caller.id) {
    const author = { id: comment.author.id, name: null, picture: null };
    const emptied = { text: '', author, replyTo: null, holds: [], reportCount: 0 };
    saveComment(context, id, { ...comment, ...emptied, status: 'deleted' });
  } else if (stampsOf(context).mayManage) {
    decide(context, { id, action: 'remove', by: context.caller.id });
  } else {
    refuseStranger(context, comment);
  }
}
