import { defineRoute, type Route, Type } from '../../index.ts';
import { andThen, listQuery } from '../common/index.ts';
import { CommentPage, type PagesView, pageKey } from './lists/pages.ts';
import { cursorsOf, SORTS } from './lists/walk.ts';
import { noSuchComment, readComment, targetOfThread, threadOf } from './lookup.ts';
import { CommentParams, CommentSchema } from './shape.ts';
import { allowCaching, mayRead, readableTarget, targetRules } from './targets/access.ts';
import { TargetParams } from './targets/routes.ts';

export const readRoutes = (pages: PagesView): Route[] => [
  defineRoute({
    path: '/v1/targets/:target/comments',
    summary: "List a target's root comments",
    allow: 'anyone',
    params: TargetParams,
    query: Type.Object({ sort: Type.Enum(SORTS, { default: 'hot' }), ...listQuery }),
    response: CommentPage,
    handle(request) {
      const { target } = request.params;
      const { sort: order, limit, cursor } = request.query;
      cursorsOf[order].read(cursor);
      return andThen(readableTarget(request, target), (rules) => {
        allowCaching(request, rules);
        return request.node.views.get(pages, pageKey({ target, order, limit, cursor }));
      });
    },
  }),
  defineRoute({
    path: '/v1/comments/:id/replies',
    summary: 'List all replies under a root, oldest first',
    allow: 'anyone',
    params: CommentParams,
    query: Type.Object(listQuery),
    response: CommentPage,
    async handle(request) {
      const { node, params, query } = request;
      const rootId = threadOf(node, params.id);
      cursorsOf.replies.read(query.cursor);
      const target = rootId === params.id ? await targetOfThread(node, rootId) : undefined;
      if (target === undefined) throw noSuchComment();
      const rules = await targetRules(node, target);
      if (!mayRead(target, rules, request)) throw noSuchComment();
      allowCaching(request, rules);
      return node.views.get(pages, pageKey({ target, order: 'replies', rootId, ...query }));
    },
  }),
  defineRoute({
    path: '/v1/comments/:id',
    summary: 'Get a comment',
    allow: 'anyone',
    params: CommentParams,
    response: CommentSchema,
    handle: (request) => readComment(request, request.params.id),
  }),
];
