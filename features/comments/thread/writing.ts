// What authors do: post, edit and delete.

import { type Static, Type } from '../../../index.ts';
import { findMentions, isBlank, TargetId } from '../../common/index.ts';
import { Extras, extrasOf } from '../extras.ts';
import { emitComment } from './acts.ts';
import { screeningAddress } from './addresses.ts';
import { decide } from './judging.ts';
import {
  checkMayAnswer,
  checksumsOf,
  deleteComment,
  findComment,
  refuseMissing,
  releaseFiles,
  saveComment,
} from './save.ts';
import { type Hold, PLACES_PER_MS, type StoredComment, stampsOf, type ThreadContext, timeOf } from './stored.ts';

/** Events from several nodes reach a thread this far out of order at most. */
const REORDERED_PLACES = 10_000 * PLACES_PER_MS;

export const Post = Type.Object({
  id: Type.String(),
  target: TargetId,
  parentId: Type.Optional(Type.String()),
  text: Type.String(),
  ...Extras.properties,
  place: Type.Integer(),
  /** It keeps its place as given, and sends no notices. */
  isBackdated: Type.Optional(Type.Boolean()),
});

/** Extras that are left out stay. */
export const Edit = Type.Object({
  id: Type.String(),
  text: Type.String(),
  ...Extras.properties,
  windowMs: Type.Integer(),
});

/** Adds the holds that the ingress asked for, starts whatever will end them, and saves. */
function saveWithHolds(context: ThreadContext, id: string, comment: StoredComment, holds: Hold[]): void {
  const { releaseAt = context.now, isGranted = false, isStaff } = stampsOf(context);
  const { target, parentId, author, text, editCount } = comment;
  if (comment.status !== 'hidden' && holds.length > 0) {
    comment.holds = [...new Set([...comment.holds, ...holds])];
    comment.status = 'held';
    if (holds.includes('rate'))
      context.setTimer(`rate/${id}`, releaseAt, 'verdict', { id, hold: 'rate', verdict: 'allow' });
    if (holds.includes('target')) context.send(screeningAddress, id, 'vet', { id, isGranted, isStaff });
  }
  if (comment.holds.includes('checking'))
    context.send(screeningAddress, id, 'screen', {
      id,
      target,
      parentId,
      authorId: author.id,
      text,
      ...extrasOf(comment),
      editCount,
    });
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
  // It follows the last comment, unless a clock that was ahead dated that one.
  if (!isBackdated)
    state.lastPlace = state.lastPlace - place > REORDERED_PLACES ? place : Math.max(place, state.lastPlace + 1);
  const comment: StoredComment = {
    target,
    parentId,
    author: { id: caller.id, name: caller.name ?? null, picture: caller.picture ?? null },
    replyTo: parent?.author ?? null,
    text,
    ...extrasOf(given),
    status: 'visible',
    holds: [],
    place: isBackdated ? place : state.lastPlace,
    editedAt: null,
    editCount: 0,
    isListed: false,
    withdrawals: 0,
    reportCount: 0,
    isAnnounced: isBackdated,
  };
  saveWithHolds(context, id, comment, stampsOf(context).holds ?? []);
}

function refuseStranger(context: ThreadContext, { status }: StoredComment): never {
  return status === 'visible' ? context.reject('forbidden', "This is someone else's comment.") : refuseMissing(context);
}

export function edit(context: ThreadContext, given: Static<typeof Edit>): void {
  const { id, text, windowMs } = given;
  const comment = findComment(context, id);
  if (comment.author.id !== context.caller.id || comment.status === 'deleted') {
    refuseStranger(context, comment);
  }
  if (context.acceptedAt - timeOf(comment.place) >= windowMs) {
    context.reject('edit_window_closed', `A comment can be edited for ${windowMs / 1000} seconds.`);
  }
  const { attachments, data, ...rest } = comment;
  const extras = extrasOf({ attachments: given.attachments ?? attachments, data: given.data ?? data });
  if (isBlank(text) && !extras) context.reject('invalid_request', 'body.text must not be blank.');
  const isSame = text === comment.text && JSON.stringify(extras) === JSON.stringify(extrasOf(comment));
  if (isSame) return context.reply({ id, status: comment.status });

  const edited = { ...rest, text, ...extras, editedAt: context.acceptedAt };
  edited.editCount++;
  edited.withdrawals += Number(comment.status === 'visible');
  if (comment.isAnnounced && findMentions(`${comment.text}\n${text}`).length > 0)
    edited.mentioned ??= checksumsOf(findMentions(comment.text));
  releaseFiles(context, id, comment, extras);
  const hasNewPicture = extras?.attachments?.some(({ url }) => !attachments?.some((old) => old.url === url));
  const holds = stampsOf(context).holds?.filter((hold) => hold !== 'picture' || hasNewPicture);
  saveWithHolds(context, id, edited, holds ?? []);
  if (edited.status === 'visible') emitComment(context, 'comment.edited', id, edited);
}

export function remove(context: ThreadContext, id: string): void {
  const comment = findComment(context, id);
  if (comment.author.id === context.caller.id) {
    deleteComment(context, id, comment, comment.author.id);
  } else if (stampsOf(context).mayManage) {
    decide(context, { id, action: 'remove', by: context.caller.id });
  } else {
    refuseStranger(context, comment);
  }
}
