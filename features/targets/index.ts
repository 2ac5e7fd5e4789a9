// What comments, likes and views are about: a video, post or page, with its owner and who may see it.

import { defineFeature } from '../../index.ts';
import { auditData } from '../common/index.ts';
import { targetRoutes } from './routes.ts';
import { targetActor, targetOwners } from './target.ts';

export * from './access.ts';
export { TargetParams, targetChannelRule } from './routes.ts';
export { isClosed, OPEN_TARGET, type TargetRules, targetActor, targetChannel } from './target.ts';

export const targets = defineFeature({
  name: 'targets',
  actors: [targetActor],
  userData: [targetOwners, auditData(targetActor)],
  routes: targetRoutes,
});
