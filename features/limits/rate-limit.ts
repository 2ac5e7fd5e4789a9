import { type Addressed, type Check, defineMetric, type NodeServices, Problem } from '../../index.ts';
import { type Awaitable, andThen } from '../common/index.ts';
import { type Charge, LocalCounts, type Refusal } from './local-counts.ts';
import type { Allowance, Policy } from './settings.ts';
import { SharedCounts } from './shared-counts.ts';

export const refusalsMetric = defineMetric({
  name: 'hubbub_rate_limited_total',
  help: 'Writes refused by a rate limit.',
  labels: ['limit'],
});

type Charged = Addressed & { allowance?: Allowance['name'] };
type Take = (charge: Charge) => Awaitable<Refusal | undefined>;

/** Names the allowance that an event uses up. Without this it is `writes`. */
export const charged = (allowance: Allowance['name'], event: Addressed): Charged => ({ ...event, allowance });

function countsOn(node: NodeServices, policy: Policy): Take {
  const local = new LocalCounts(policy.overallPerSecond);
  if (!node.redis) return (charge) => local.take(charge, node.clock());
  const shared = new SharedCounts(node, node.redis, policy, local);
  return (charge) => shared.take(charge);
}

function refuse(node: NodeServices, allowance: Allowance | undefined, [index, waitMs]: Refusal): never {
  const window = allowance?.windows[index];
  const options = { retryAfterSeconds: waitMs / 1000 };
  node.measure(refusalsMetric, { limit: window ? allowance.name : 'overall' });
  if (!window) throw new Problem(429, 'too_busy', 'The server is taking as many writes as it may.', options);
  const detail = `A user's ${allowance.name} are limited to ${window.limit} a ${window.unit}.`;
  throw new Problem(429, 'rate_limited', detail, options);
}

export function rateLimit(policy: Policy): Check {
  const takers = new WeakMap<NodeServices, Take>();
  return (event, { node, caller, envelopeId, hasIdempotencyKey }) => {
    // An operator must be able to act while the server is at its limit.
    if (caller.roles.includes('admin')) return;
    const take = takers.get(node) ?? countsOn(node, policy);
    takers.set(node, take);
    // Staff and the backend work in bulk. A backend that acts for a user has no role, and uses that user's allowance.
    const allowance = caller.roles.length > 0 ? undefined : policy.allowances[(event as Charged).allowance ?? 'writes'];
    const charge = { allowance, userId: caller.id, envelopeId: hasIdempotencyKey ? envelopeId : undefined };
    return andThen(take(charge), (refusal) => refusal && refuse(node, allowance, refusal));
  };
}
