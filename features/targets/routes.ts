import { type ChannelRule, defineWrite, Type } from '../../index.ts';
import { TargetId } from '../common/index.ts';
import { checkMayManage, mayRead, readableTarget } from './access.ts';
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
    summary: "Set a target's owner, state or rules. What is left out stays.",
    allow: ['service'],
    params: TargetParams,
    body: targetActor.schemas.set,
    event: ({ params, body }) => targetActor.to(params.target, 'set', body),
  }),
  lockRoute('PUT', 'Close your target to new comments'),
  lockRoute('DELETE', 'Open your target to new comments again'),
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
