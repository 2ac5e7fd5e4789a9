// The one limiter: for writes, guests, searches, flooding and a target's comments.
import { defineMetric, type NodeServices, Problem } from '../../index.ts';
import { type Awaitable, andThen, perNode } from '../common/index.ts';
import { type Answer, type Charge, type Limit, LocalCounts, type Window } from './local-counts.ts';
import { DAY_MS, type Rates } from './settings.ts';
import { sharedCounts } from './shared-counts.ts';

export const refusalsMetric = defineMetric({
  name: 'hubbub_rate_limited_total',
  help: 'Requests refused by a rate limit.',
  labels: ['limit'],
});

const UNITS: Record<number, string> = { 1000: 'second', 60000: 'minute', [DAY_MS]: 'day' };

/** `subject` starts the refusal, as in "A user's comments". A rate that is left out has no limit. */
export function limitOf(name: string, subject: string, rates: Rates, freeRetryMs?: number): Limit {
  const { perSecond, perMinute, perDay } = rates;
  const window = (lengthMs: number, most = 1e12) => ({ most, lengthMs });
  const windows = [window(1000, perSecond), window(60_000, perMinute), window(DAY_MS, perDay)];
  const refuse: Limit['refuse'] = ({ most, lengthMs }, retryAfterSeconds) =>
    new Problem(429, 'rate_limited', `${subject} are limited to ${most} a ${UNITS[lengthMs]}.`, { retryAfterSeconds });
  return { name, windows, freeRetryMs, refuse };
}

const countsOn = perNode((node) => ({
  local: new LocalCounts(),
  shared: node.redis && sharedCounts(node, node.redis),
}));
const countedOf = (charges: readonly Charge[], [, , , counted]: Answer) =>
  charges.filter((_, at) => counted & (1 << at));

export interface Taken {
  /** How long a charge must queue. */
  waitMs: number;
  giveBack: () => unknown;
}

/** Counts all the charges, or throws the refusal of one and counts none. */
export function take(node: NodeServices, charges: readonly Charge[]): Awaitable<Taken> {
  const { local, shared } = countsOn(node);
  function throwIfRefused([waitMs, charge, window]: Answer): void {
    const { name, windows, refuse } = (charges[charge] as Charge).limit;
    if (waitMs === 0 || !refuse) return;
    node.measure(refusalsMetric, { limit: name });
    throw refuse(windows[window] as Window, waitMs / 1000);
  }

  return andThen(shared?.add({ charges }), (everywhere) => {
    if (everywhere) throwIfRefused(everywhere);
    // What Redis lets pass is counted here too, so that an outage gives nobody a fresh allowance on this node.
    const here = local.take(charges, node.elapsed());
    if (!everywhere) throwIfRefused(here);
    function giveBack() {
      local.giveBack(countedOf(charges, here));
      return everywhere && shared?.add({ charges: countedOf(charges, everywhere), isGivenBack: true });
    }
    return { waitMs: (everywhere ?? here)[0], giveBack };
  });
}
