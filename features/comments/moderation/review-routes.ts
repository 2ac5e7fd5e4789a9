import { defineRoute, defineWrite, type NodeServices, Type } from '../../../index.ts';
import {
  defineCursors,
  isGuestId,
  isoTime,
  type List,
  ListOf,
  listQuery,
  Nullable,
  Reason,
  Time,
  toList,
  UserId,
  Whole,
} from '../../common/index.ts';
import { STAFF } from '../../targets/index.ts';
import { loadWhole, noSuchComment, threadOf } from '../lookup.ts';
import { checkFilter, SearchFields, searchPage } from '../search/filter.ts';
import { CommentParams, CommentSchema } from '../shape.ts';
import { HOLDS, STATUSES } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

const { id, author, text, status } = CommentSchema.properties;
const ReviewedComment = Type.Object(
  {
    ...CommentSchema.properties,
    holds: Type.Array(Type.Enum(HOLDS)),
    reportCount: Type.Integer(),
    editCount: Type.Integer(),
    isByGuest: Type.Boolean(),
    parent: Nullable(Type.Object({ id, author, text, status })),
  },
  { title: 'ReviewedComment' },
);
const Reviewed = ListOf(ReviewedComment);

async function forReview(node: NodeServices, { items, nextCursor }: List<string>) {
  const whole = await loadWhole(node.adminDb, items);
  const parents = await loadWhole(
    node.adminDb,
    whole.flatMap(({ comment }) => comment.parentId ?? []),
  );
  function parentOf(parentId: string | null) {
    const parent = parents.find(({ comment }) => comment.id === parentId)?.comment;
    if (!parent) return null;
    const { id, author, text, status } = parent;
    return status === 'deleted' ? { id, author: null, text: null, status } : { id, author, text, status };
  }
  return {
    items: whole.map(({ comment, stored: { holds, reportCount, editCount, author, parentId } }) => ({
      ...comment,
      ...{ holds, reportCount, editCount, isByGuest: isGuestId(author.id), parent: parentOf(parentId) },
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
    async handle({ node, query: { status, limit, cursor, ...given } }) {
      checkFilter('query', given);
      const filter = { ...given, statuses: status && [status] };
      return forReview(node, await searchPage(node.adminDb, filter, 'desc', { limit, cursor }));
    },
  }),
  defineRoute({
    path: '/v1/moderation/comments/:id',
    summary: 'Get a comment of any status, under any target',
    allow: STAFF,
    params: CommentParams,
    response: ReviewedComment,
    async handle({ node, params }) {
      threadOf(node, params.id);
      const [comment] = (await forReview(node, { items: [params.id], nextCursor: null })).items;
      if (!comment) throw noSuchComment();
      return comment;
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
        [params.id, ...(reportCursors.of(params.id).read(cursor) ?? [0, '']), limit + 1],
      );
      const list = toList(rows, limit, ({ at, userId }) => reportCursors.of(params.id).write([at, userId]));
      return { ...list, items: list.items.map((row) => ({ ...row, at: isoTime(row.at) })) };
    },
  }),
];
