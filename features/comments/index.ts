// Comments and their moderation.

import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { LimitsSetting, refusalsMetric } from '../limits/index.ts';
import { inbox } from '../notifications/index.ts';
import { targetActor, targets } from '../targets/index.ts';
import { checkBlocks } from './checks/blocks.ts';
import { checkPace } from './checks/pace.ts';
import { checkTarget } from './checks/target.ts';
import { checkText } from './checks/text.ts';
import { commentData } from './erasure.ts';
import { BusyPages } from './lists/busy-pages.ts';
import { countRoutes } from './lists/counts.ts';
import { createPagesView } from './lists/pages.ts';
import { createListsProjection } from './lists/projection.ts';
import { keepWarm, warmRoute } from './lists/warming.ts';
import { banActor, banRoutes, bans, checkBan } from './moderation/bans.ts';
import { createAuditProjection, rulesProjection, searchProjection } from './moderation/projections.ts';
import { recordRoutes } from './moderation/record-routes.ts';
import { createRemovals } from './moderation/removal.ts';
import { reviewRoutes } from './moderation/review-routes.ts';
import { createScreening } from './moderation/screening.ts';
import { ModerationSetting } from './moderation/settings.ts';
import { followWords, wordLists, wordRoutes } from './moderation/words.ts';
import { ownRoutes } from './own-routes.ts';
import { readRoutes } from './read-routes.ts';
import { CommentsSetting, commentSettings, settingsRoute } from './settings.ts';
import { thread } from './thread/thread.ts';
import { writeRoutes } from './write-routes.ts';

export { readSubjects, targetOfThread } from './lookup.ts';
export { COMMENT } from './shape.ts';
export { addHold, PLACES_PER_MS, STATUSES } from './thread/stored.ts';
export { thread };

export const comments = defineConfigurableFeature(
  { comments: CommentsSetting, moderation: ModerationSetting, limits: LimitsSetting },
  ({ comments: given, moderation = {}, limits = {} }) => {
    const settings = commentSettings(given);
    const pages = createPagesView(settings.hot);
    const words = followWords(moderation);
    const removals = createRemovals();

    return defineFeature({
      name: 'comments',
      // Other features' parts are listed so that comments also run alone.
      actors: [thread, targetActor, wordLists, banActor, removals.actor, createScreening(moderation.check), inbox],
      userData: commentData(removals.actor),
      projections: [
        createListsProjection(settings.hot, pages),
        searchProjection,
        rulesProjection,
        createAuditProjection(removals.actor.collections.audit),
      ],
      routes: [
        ...writeRoutes(settings),
        ...readRoutes(new BusyPages(pages)),
        ...ownRoutes,
        settingsRoute(settings),
        ...(targets.routes ?? []),
        ...countRoutes,
        warmRoute,
        ...reviewRoutes,
        ...wordRoutes(words),
        ...banRoutes,
        ...removals.routes,
        ...recordRoutes,
      ],
      checks: [checkBan, checkTarget, checkBlocks, checkText(moderation, words)],
      finalChecks: limits ? [checkPace(limits.target?.perHour, moderation.flooding)] : [],
      metrics: [refusalsMetric],
      channels: targets.channels,
      example: { path: '/v1/targets/demo/comments', body: { text: 'Hello' } },
      startWorker: removals.startWorker,
      async start(node) {
        const stops = [await words.start(node), await bans.start(node), keepWarm(node, pages)];
        return () => stops.map((stop) => stop());
      },
    });
  },
);
