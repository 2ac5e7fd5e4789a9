// Rate limits on every write, and the shedding of minor work under load.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { refusalsMetric } from './limiter.ts';
import { rateLimit } from './rate-limit.ts';
import { LimitsSetting } from './settings.ts';
import { followSwitches, shedMetric, switchboard, switchRoutes } from './shedding.ts';

export { limitOf, refusalsMetric, take } from './limiter.ts';
export type { Limit } from './local-counts.ts';
export { networkOf } from './network.ts';
export { charged, retryKeyOf } from './rate-limit.ts';
export { DAY_MS, type Limits, LimitsSetting, Rates } from './settings.ts';
export { shed, type Work } from './shedding.ts';

export const limits = defineConfigurableFeature({ limits: LimitsSetting }, ({ limits = {} }) =>
  defineFeature({
    name: 'limits',
    actors: [switchboard],
    routes: switchRoutes,
    finalChecks: [rateLimit(limits)],
    metrics: [refusalsMetric, shedMetric],
    start: followSwitches,
  }),
);
