import { defineRoute, defineView, Type } from '../../../index.ts';
import { andThen, MAX_LIMIT, TargetId } from '../../common/index.ts';
import { likeCounts } from '../../social/index.ts';
import {
  allowCaching,
  isClosed,
  loadTargetRules,
  mayRead,
  readableTarget,
  TargetParams,
  type TargetRules,
  targetChannel,
  targetRules,
} from '../../targets/index.ts';

const TargetSchema = Type.Object(
  {
    id: Type.String(),
    commentCount: Type.Integer(),
    likeCount: Type.Integer(),
    isClosed: Type.Boolean(),
    cursor: Type.String({ description: "Subscribe to the target's channel from here." }),
  },
  { title: 'Target' },
);

export const countsView = defineView({
  name: 'target-counts',
  channel: targetChannel,
  async load(sql, requests) {
    const targets = requests.map(({ key }) => key);
    const [rows, rules, likes] = await Promise.all([
      sql.query<{ target: string; visible: number }>(
        'select target, visible from comment_counts where target = any($1::text[])',
        [targets],
      ),
      loadTargetRules(sql, targets),
      likeCounts(sql, targets),
    ]);
    const visible = new Map(rows.map((row) => [row.target, row.visible]));
    return requests.map(({ key, cursor }, index) => ({
      id: key,
      commentCount: visible.get(key) ?? 0,
      likeCount: likes[index] ?? 0,
      isClosed: isClosed(rules[index] as TargetRules),
      cursor,
    }));
  },
});

export const countRoutes = [
  defineRoute({
    path: '/v1/targets/:target',
    summary: "Get a target's counts",
    allow: 'anyone',
    params: TargetParams,
    response: TargetSchema,
    handle: (request) =>
      andThen(readableTarget(request, request.params.target), (rules) => {
        allowCaching(request, rules);
        return request.node.views.get(countsView, request.params.target);
      }),
  }),
  defineRoute({
    path: '/v1/targets',
    summary: 'Get the counts of several targets, leaving out those that you may not see',
    allow: 'anyone',
    query: Type.Object({ id: Type.Array(TargetId, { minItems: 1, maxItems: MAX_LIMIT }) }),
    response: Type.Object({ items: Type.Array(TargetSchema), nextCursor: Type.Null() }),
    async handle(request) {
      const { node, query } = request;
      const found = await Promise.all(
        query.id.map(async (target) =>
          mayRead(target, await targetRules(node, target), request)
            ? [(await node.views.get(countsView, target)).value]
            : [],
        ),
      );
      return { items: found.flat(), nextCursor: null };
    },
  }),
];
