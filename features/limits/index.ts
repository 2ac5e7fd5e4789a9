// Rate limits on every write, and the shedding of minor work under load.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { rateLimit, refusalsMetric } from './rate-limit.ts';
import { LimitsSetting, policyOf } from './settings.ts';
import { followSwitches, shedMetric, switchboard, switchRoutes } from './shedding.ts';

export { charged } from './rate-limit.ts';
export { LimitsSetting } from './settings.ts';
export { shed, type Work } from './shedding.ts';

export const limits = defineConfigurableFeature({ limits: LimitsSetting }, ({ limits = {} }) =>
  defineFeature({
    name: 'limits',
    actors: [switchboard],
    routes: switchRoutes,
    finalChecks: limits === false ? [] : [rateLimit(policyOf(limits))],
    metrics: [refusalsMetric, shedMetric],
    start: followSwitches,
  }),
);
