import { defineRoute, defineWrite, type NodeServices, Type } from '../../../index.ts';
import {
  defineCursors,
  isoTime,
  type List,
  ListOf,
  listQuery,
  Reason,
  Time,
  toList,
  UserId,
  Whole,
} from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { loadWhole, threadOf } from '../lookup.ts';
import { checkFilter, SearchFields, searchPage } from '../search/filter.ts';
import { CommentParams, CommentSchema } from '../shape.ts';
import { HOLDS, STATUSES } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

const Reviewed = ListOf(
  Type.Object({
    ...CommentSchema.properties,
    holds: Type.Array(Type.Enum(HOLDS)),
    reportCount: Type.Integer(),
    editCount: Type.Integer(),
  }),
);

async function forReview(node: NodeServices, { items, nextCursor }: List<string>) {
  const whole = await loadWhole(node.adminDb, items);
  return {
    items: whole.map(({ comment, stored: { holds, reportCount, editCount } }) => ({
      ...comment,
      holds,
      reportCount,
      editCount,
    })),
    nextCursor,
  };
}

const decisionRoute = (action: 'approve' | 'reject', summary: string) =>
  defineWrite({
    method: 'POST',
    path: `/v1/moderation/comments/:id/${action}`,
    summary,
    allow: STAFF,
    params: CommentParams,
    body: Type.Object({
      reason: Type.Optional(Reason),
      editCount: Type.Optional(Type.Integer({ description: 'As you read it. If it has changed, nothing is done.' })),
    }),
    event: ({ node, params: { id }, body, caller }) =>
      thread.to(threadOf(node, id), 'decide', { id, action, by: caller.id, ...body }),
  });

const reportCursors = defineCursors('reports', Type.Tuple([Whole, Type.String()]));

export const reviewRoutes = [
  decisionRoute('approve', 'Show a held or hidden comment, and dismiss its reports'),
  decisionRoute('reject', 'Hide a comment'),
  defineRoute({
    path: '/v1/moderation/queue',
    summary: 'List the comments that wait for a moderator, oldest first',
    allow: STAFF,
    query: Type.Object({ target: SearchFields.properties.target, ...listQuery }),
    response: Reviewed,
    handle: async ({ node, query }) =>
      forReview(node, await searchPage(node.adminDb, { target: query.target, needsReview: true }, 'asc', query)),
  }),
  defineRoute({
    path: '/v1/moderation/comments',
    summary: 'Search all comments, newest first',
    allow: STAFF,
    query: Type.Object({ ...SearchFields.properties, status: Type.Optional(Type.Enum(STATUSES)), ...listQuery }),
    response: Reviewed,
    async handle({ node, query }) {
      checkFilter('query', query);
      const filter = { ...query, statuses: query.status && [query.status] };
      return forReview(node, await searchPage(node.adminDb, filter, 'desc', query));
    },
  }),
  defineRoute({
    path: '/v1/moderation/comments/:id/reports',
    summary: "List a comment's reports, oldest first",
    allow: STAFF,
    params: CommentParams,
    query: Type.Object(listQuery),
    response: ListOf(Type.Object({ userId: UserId, reason: Type.String(), at: Time })),
    async handle({ node, params, query: { limit, cursor } }) {
      threadOf(node, params.id);
      const rows = await node.adminDb.query<{ userId: string; reason: string; at: number }>(
        `select user_id as "userId", reason, at from comment_reports
         where comment_id = $1 and (at, user_id) > ($2, $3) order by at, user_id limit $4`,
        [params.id, ...(reportCursors.read(cursor) ?? [0, '']), limit + 1],
      );
      const list = toList(rows, limit, ({ at, userId }) => reportCursors.write([at, userId]));
      return { ...list, items: list.items.map((row) => ({ ...row, at: isoTime(row.at) })) };
    },
  }),
];
