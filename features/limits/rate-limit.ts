// What every write is charged: the overall limit, and one of its user's allowances.
import { type Addressed, type Check, Problem, type WriteRequest } from '../../index.ts';
import { andThen } from '../common/index.ts';
import { limitOf, take } from './limiter.ts';
import type { Charge, Limit } from './local-counts.ts';
import { DAY_MS, type Limits } from './settings.ts';

/** One of the config's, by name, or a limit that takes its place within one thing, such as a target. */
type Allowance = 'comments' | 'writes' | { limit: Limit; within: string };

/** Names the allowance that an event uses up. Without this it is `writes`. */
export const charged = (allowance: Allowance, event: Addressed): Addressed => Object.assign(event, { allowance });

export const retryKeyOf = ({ hasIdempotencyKey, envelopeId }: WriteRequest): string | undefined =>
  hasIdempotencyKey ? envelopeId : undefined;

function limitsOf({ overall, comments, writes }: Limits): Record<'overall' | 'comments' | 'writes', Limit> {
  return {
    overall: {
      name: 'overall',
      windows: [{ most: overall?.perSecond ?? 50_000, lengthMs: 1000 }],
      refuse: (_, retryAfterSeconds) =>
        new Problem(429, 'too_busy', 'The server is taking as many writes as it may.', { retryAfterSeconds }),
    },
    comments: limitOf('comments', "A user's comments", { perSecond: 1, perMinute: 5, perDay: 50, ...comments }, DAY_MS),
    writes: limitOf(
      'writes',
      "A user's writes",
      { perSecond: 100, perMinute: 1000, perDay: 20_000, ...writes },
      600_000,
    ),
  };
}

export function rateLimit(setting: Limits | false): Check {
  const limits = setting ? limitsOf(setting) : undefined;
  return (event, request) => {
    const { node, caller } = request;
    const { allowance = 'writes' } = event as { allowance?: Allowance };
    const limit = typeof allowance === 'string' ? limits?.[allowance] : allowance.limit;
    const key = typeof allowance === 'string' ? caller.id : JSON.stringify([caller.id, allowance.within]);
    // An operator must be able to act while the server is at its limit.
    if (!limit || caller.roles.includes('admin')) return;
    const charges: Charge[] = limits ? [{ limit: limits.overall, key: '' }] : [];
    // Staff and the backend work in bulk. A backend that acts for a user has no role, and uses that user's allowance.
    if (caller.roles.length === 0) charges.push({ limit, key, retryKey: retryKeyOf(request) });
    if (charges.length > 0) return andThen(take(node, charges), ({ giveBack }) => giveBack);
  };
}
