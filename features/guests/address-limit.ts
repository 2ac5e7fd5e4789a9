// Anyone can become another guest, so guests are limited by where they come from.
import { isIPv6 } from 'node:net';
import { type Caller, type PendingEvent, Problem, type RouteRequest, type WriteRequest } from '../../index.ts';
import { rateLimit } from '../limits/rate-limit.ts';
import { policyOf } from '../limits/settings.ts';

type Rates = { perMinute: number; perDay: number };
type Asking = RouteRequest & Partial<Pick<WriteRequest, 'envelopeId' | 'hasIdempotencyKey'>>;

const UNLIMITED = 1_000_000_000;

/** One IPv6 customer holds a whole /64. */
export function networkOf(address: string): string {
  const plain = address.replace(/^::ffff:(?=[\d.]+$)|%.*/i, '');
  if (!isIPv6(plain)) return plain;
  const [head = [], tail = []] = new URL(`http://[${plain}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups.slice(0, 4).join(':')}::/64`;
}

/** Counts as users' writes are counted, across a cluster and with free retries, but under the address. */
export function limitByAddress(what: string, rates: Rates): (request: Asking) => Promise<void> {
  const check = rateLimit(policyOf({ overall: { perSecond: UNLIMITED }, writes: { perSecond: UNLIMITED, ...rates } }));
  return async (request) => {
    const caller: Caller = { id: `guests' ${what} ${networkOf(request.address)}`, roles: [] };
    try {
      await check(
        {} as PendingEvent,
        { ...request, caller, envelopeId: `guest ${request.envelopeId}` } as WriteRequest,
      );
    } catch (error) {
      if (!(error instanceof Problem) || error.code !== 'rate_limited') throw error;
      const detail = `Guests at one address are limited to ${rates.perMinute} ${what} a minute and ${rates.perDay} a day.`;
      throw new Problem(429, 'rate_limited', detail, error.options);
    }
  };
}
