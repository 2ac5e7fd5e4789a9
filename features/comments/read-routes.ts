import { defineRoute, type NodeServices, Problem, type Route, rootIdOf, Type } from '../../index.ts';
import { andThen, listQuery, Nullable } from '../common/index.ts';
import { shed } from '../limits/index.ts';
import { allowCaching, mayRead, readableTarget, TargetParams, targetRules } from '../targets/index.ts';
import { CommentPage, type PagesView, pageKey } from './lists/pages.ts';
import { cursorsOf, SORTS, startWith, type Walk } from './lists/walk.ts';
import { findReadable, noSuchComment, targetOfThread, threadOf } from './lookup.ts';
import { CommentParams, CommentSchema, loadPresenter } from './shape.ts';

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof Problem && error.status === 404)) throw error;
}

function checkCursor(node: NodeServices, walk: Walk): void {
  if (walk.cursor !== undefined && cursorsOf(walk).read(walk.cursor)) shed(node, 'deepPages');
}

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
      const walk = pageKey({ target, order, limit, cursor });
      checkCursor(request.node, walk);
      return andThen(readableTarget(request, target), (rules) => {
        allowCaching(request, rules);
        return request.node.views.get(pages, walk);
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
      const target = rootId === params.id ? await targetOfThread(node, rootId) : undefined;
      if (target === undefined) throw noSuchComment();
      const rules = await targetRules(node, target);
      if (!mayRead(target, rules, request)) throw noSuchComment();
      const walk = pageKey({ target, order: 'replies', rootId, ...query });
      checkCursor(node, walk);
      allowCaching(request, rules);
      return node.views.get(pages, walk);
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
    summary: 'Get a comment with its root and its parent, for a link straight to it',
    allow: 'anyone',
    params: CommentParams,
    response: Type.Object({
      comment: CommentSchema,
      root: Nullable(CommentSchema),
      parent: Nullable(CommentSchema),
      repliesCursor: Nullable(Type.String({ description: "Lists the root's replies from this one on." })),
    }),
    async handle(request) {
      const { found, rules } = await findReadable(request, request.params.id);
      const rootId = rootIdOf(found.id);
      const { target, parentId, place } = found;
      // A held reply's author may see it even though its root is gone.
      const find = async (id: string | null) =>
        id === null ? undefined : (await findReadable(request, id).catch(unlessMissing))?.found;
      const [root, parent] = parentId === null ? [found] : await Promise.all([find(rootId), find(parentId)]);
      const toComment = await loadPresenter(request.node.db, [found, root ?? found, parent ?? found]);
      const cursors = cursorsOf({ target, order: 'replies', rootId });
      return {
        comment: toComment(found, rules),
        root: root ? toComment(root, rules) : null,
        parent: parent ? toComment(parent, rules) : null,
        repliesCursor: parentId === null ? null : cursors.write({ ...startWith([]), after: [place, ''] }),
      };
    },
  }),
];
