import { defineRoute, type NodeServices, Problem, type Route, rootIdOf, Type } from '../../index.ts';
import { andThen, listQuery, Nullable } from '../common/index.ts';
import { shed } from '../limits/index.ts';
import { allowCaching, mayRead, readableTarget, TargetParams, targetRules } from '../targets/index.ts';
import type { BusyPages } from './lists/busy-pages.ts';
import { CommentPage, pageKey } from './lists/pages.ts';
import { cursorsOf, type Order, SORTS, startWith } from './lists/walk.ts';
import { findReadable, noSuchComment, targetOfThread, threadOf } from './lookup.ts';
import { CommentParams, CommentSchema, loadPresenter } from './shape.ts';

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof Problem && error.status === 404)) throw error;
}

function checkCursor(node: NodeServices, order: Order, cursor: string | undefined): void {
  if (cursorsOf[order].read(cursor)) shed(node, 'deepPages');
}

export const readRoutes = (pages: BusyPages): Route[] => [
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
      checkCursor(request.node, order, cursor);
      return andThen(readableTarget(request, target), (rules) => {
        allowCaching(request, rules);
        return pages.get(request.node, pageKey({ target, order, limit, cursor }));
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
      checkCursor(node, 'replies', query.cursor);
      const target = rootId === params.id ? await targetOfThread(node, rootId) : undefined;
      if (target === undefined) throw noSuchComment();
      const rules = await targetRules(node, target);
      if (!mayRead(target, rules, request)) throw noSuchComment();
      allowCaching(request, rules);
      return pages.get(node, pageKey({ target, order: 'replies', rootId, ...query }));
    },
  }),
  defineRoute({
    path: '/v1/comments/:id',
    summary: 'Get a comment',
    allow: 'anyone',
    params: CommentParams,
    response: CommentSchema,
    async handle(request) {
      const { found, rules } = await findReadable(request, request.params.id);
      return (await loadPresenter(request.node.db, [found]))(found, rules);
    },
  }),
  defineRoute({
    path: '/v1/comments/:id/context',
    summary: 'Get a comment with its root, for a link straight to it',
    allow: 'anyone',
    params: CommentParams,
    response: Type.Object({
      comment: CommentSchema,
      root: Nullable(CommentSchema),
      repliesCursor: Nullable(Type.String({ description: "Lists the root's replies from this one on." })),
    }),
    async handle(request) {
      const { found, rules } = await findReadable(request, request.params.id);
      const rootId = rootIdOf(found.id);
      const isRoot = rootId === found.id;
      // A held reply's author may see it even though its root is gone.
      const root = isRoot ? found : (await findReadable(request, rootId).catch(unlessMissing))?.found;
      const toComment = await loadPresenter(request.node.db, [found, root ?? found]);
      return {
        comment: toComment(found, rules),
        root: root ? toComment(root, rules) : null,
        repliesCursor: isRoot ? null : cursorsOf.replies.write({ ...startWith([]), after: [found.place, ''] }),
      };
    },
  }),
];
