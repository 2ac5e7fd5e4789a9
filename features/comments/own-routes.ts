// What depends on the reader, kept apart from the pages that all readers share.
import { defineRoute, rootIdOf, Type } from '../../index.ts';
import { ListOf, listQuery, TargetId } from '../common/index.ts';
import { hasLikedTarget } from '../social/index.ts';
import { mayRead, readableTarget, TargetParams } from '../targets/index.ts';
import { loadWhole } from './lookup.ts';
import { searchPage } from './search/filter.ts';
import { COMMENT, CommentId, CommentSchema } from './shape.ts';
import { userKey } from './thread/stored.ts';
import { thread } from './thread/thread.ts';

const OWN_STATUSES = ['visible', 'held', 'hidden'] as const;
const MAX_ASKED_IDS = 200;

export const ownRoutes = [
  defineRoute({
    path: '/v1/me/comments',
    summary: 'List your own comments, newest first, with those that are held or hidden',
    allow: 'user',
    query: Type.Object({
      target: Type.Optional(TargetId),
      status: Type.Optional(Type.Enum(OWN_STATUSES)),
      ...listQuery,
    }),
    response: ListOf(CommentSchema),
    async handle(request) {
      const { node, caller, query } = request;
      const filter = {
        authorId: caller.id,
        target: query.target,
        statuses: query.status ? [query.status] : [...OWN_STATUSES],
      };
      const { items, nextCursor } = await searchPage(node.db, filter, 'desc', query);
      const whole = await loadWhole(node.db, items);
      const readable = whole.filter(
        ({ stored, rules }) => stored.status !== 'deleted' && mayRead(stored.target, rules, request),
      );
      return { items: readable.map(({ comment }) => comment), nextCursor };
    },
  }),
  defineRoute({
    path: '/v1/targets/:target/liked',
    summary: 'Tell whether you have liked a target, and which of these comments',
    allow: 'user',
    params: TargetParams,
    query: Type.Object({ commentId: Type.Array(CommentId, { maxItems: MAX_ASKED_IDS, default: [] }) }),
    response: Type.Object({ target: Type.Boolean(), commentIds: Type.Array(Type.String()) }),
    async handle(request) {
      const { node, caller, params, query } = request;
      await readableTarget(request, params.target);
      const ids = query.commentId.filter((id) => node.ids.isValid(COMMENT, id));
      const [target, likedAt] = await Promise.all([
        hasLikedTarget(node, params.target, caller.id),
        Promise.all(ids.map((id) => node.read(thread.collections.likes, rootIdOf(id), userKey(id, caller.id)))),
      ]);
      return { target, commentIds: ids.filter((_, index) => likedAt[index] !== undefined) };
    },
  }),
];
