import { type ChannelRule, defineRoute, defineWrite, Type } from '../../index.ts';
import { countsView, TargetSchema } from '../comments/lists/counts.ts';
import { andThen, MAX_LIMIT, TargetId } from '../common/index.ts';
import { allowCaching, checkMayManage, mayRead, readableTarget, targetRules } from './access.ts';
import { targetActor } from './target.ts';

export const TargetParams = Type.Object({ target: TargetId });

const lockRoute = (method: 'PUT' | 'DELETE', summary: string) =>
  defineWrite({
    method,
    path: '/v1/targets/:target/closed',
    summary,
    allow: 'user',
    params: TargetParams,
    async event(request) {
      const { target } = request.params;
      checkMayManage(await readableTarget(request, target), request.caller);
      return targetActor.to(target, 'lock', { isLocked: method === 'PUT' });
    },
  });

export const targetRoutes = [
  defineWrite({
    method: 'PUT',
    path: '/v1/targets/:target',
    summary: "Set a target's owner or state",
    allow: ['service'],
    params: TargetParams,
    body: targetActor.schemas.set,
    event: ({ params, body }) => targetActor.to(params.target, 'set', body),
  }),
  lockRoute('PUT', 'Close your target to new comments'),
  lockRoute('DELETE', 'Open your target to new comments again'),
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

export const targetChannelRule: ChannelRule = {
  kind: 'target',
  mergeMs: 250,
  recheckOn: ['target.changed'],
  // Not from the cache, which may hear of a change later than the socket does.
  async allow(request) {
    const rules = await request.node.read(targetActor.state, request.key);
    return !rules || mayRead(request.key, rules, request);
  },
};
