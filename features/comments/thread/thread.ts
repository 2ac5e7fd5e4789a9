import { defineActor, Type } from '../../../index.ts';
import { TargetId } from '../../common/index.ts';
import { findComment, refuseMissing, saveComment } from './save.ts';
import { type ThreadContext, type ThreadState, threadCollections, userKey } from './stored.ts';

const OfComment = Type.Object({ id: Type.String() });

function setLike(context: ThreadContext, id: string, isLiked: boolean): void {
  const { tallies, likes } = context.entries;
  const key = userKey(id, context.caller.id);
  const wasLiked = likes.has(key);
  const tally = tallies.get(id) ?? refuseMissing(context);
  if (tally.status === 'deleted' || (isLiked && tally.status !== 'visible')) refuseMissing(context);
  if (isLiked === wasLiked) return;
  if (isLiked) likes.set(key, context.acceptedAt);
  else likes.delete(key);
  tally.likes += isLiked ? 1 : -1;
  tallies.set(id, tally);
}

/** A root comment and its replies, keyed by the root's id. */
export const thread = defineActor({
  name: 'thread',
  state: (): ThreadState => ({ target: '', lastPlace: 0 }),
  collections: threadCollections,
  messages: {
    post: {
      schema: Type.Object({
        id: Type.String(),
        target: TargetId,
        parentId: Type.Optional(Type.String()),
        text: Type.String(),
        place: Type.Integer(),
        isBackdated: Type.Optional(Type.Boolean()),
      }),
      handle(context, { id, target, parentId, text, place, isBackdated }) {
        const { state, caller, entries } = context;
        const existing = entries.tallies.get(id);
        if (existing) return context.reply({ id, status: existing.status });
        const parent = parentId === undefined ? undefined : findComment(context, parentId);
        if (parent && (parent.target !== target || parent.status !== 'visible')) refuseMissing(context);
        state.target = target;
        if (!isBackdated) state.lastPlace = Math.max(place, state.lastPlace + 1);
        saveComment(context, id, {
          target,
          parentId: parentId ?? null,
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
          unannounced: null,
        });
        context.reply({ id, status: 'visible' });
      },
    },
    delete: {
      schema: OfComment,
      handle(context, { id }) {
        const comment = findComment(context, id);
        if (comment.author.id !== context.caller.id) context.reject('forbidden', "This is someone else's comment.");
        saveComment(context, id, { ...comment, text: '', status: 'deleted' });
      },
    },
    like: { schema: OfComment, handle: (context, { id }) => setLike(context, id, true) },
    unlike: { schema: OfComment, handle: (context, { id }) => setLike(context, id, false) },
  },
});
