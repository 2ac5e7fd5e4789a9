// Comments and their moderation.

import type { Sql } from '../../index.ts';
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { LimitsSetting, refusalsMetric } from '../limits/index.ts';
import { inbox } from '../notifications/index.ts';
import { directory } from '../profiles/index.ts';
import { targetActor, targets } from '../targets/index.ts';
import { checkOwnersBlock, checkParentsBlock, rememberPost } from './checks/blocks.ts';
import { checkPace } from './checks/pace.ts';
import { withPatience } from './checks/patience.ts';
import { checkTarget } from './checks/target.ts';
import { addHolds, checkWords } from './checks/text.ts';
import { commentData } from './erasure.ts';
import { countRoutes } from './lists/counts.ts';
import { targetChannelWithComments } from './lists/events.ts';
import { createPagesView } from './lists/pages.ts';
import { createListsProjection } from './lists/projection.ts';
import { keepWarm, warmRoute } from './lists/warming.ts';
import { banActor, banRoutes, bans, checkBan } from './moderation/bans.ts';
import { peopleRoute } from './moderation/people-route.ts';
import { createAuditProjection, rulesProjection } from './moderation/projections.ts';
import { recordRoutes } from './moderation/record-routes.ts';
import { createRemovals } from './moderation/removal.ts';
import { reviewRoutes } from './moderation/review-routes.ts';
import { createScreening } from './moderation/screening.ts';
import { ModerationSetting } from './moderation/settings.ts';
import { followWords, wordLists, wordRoutes } from './moderation/words.ts';
import { ownRoutes } from './own-routes.ts';
import { readRoutes } from './read-routes.ts';
import { searchProjection } from './search/projection.ts';
import { searchRoute } from './search/route.ts';
import { CommentsSetting, commentSettings, settingsRoute } from './settings.ts';
import { thread } from './thread/thread.ts';
import { writeRoutes } from './write-routes.ts';

export { type Extras, extrasOf, extrasRules, GivenExtras } from './extras.ts';
export { readSubjects, targetOfThread } from './lookup.ts';
export { COMMENT } from './shape.ts';
export { type PublicComment, publicComment } from './thread/acts.ts';
export { addHold, likeOf, PLACES_PER_MS, STATUSES } from './thread/stored.ts';
export { CommentsSetting, thread };

export const comments = defineConfigurableFeature(
  { comments: CommentsSetting, moderation: ModerationSetting, limits: LimitsSetting },
  ({ comments: given, moderation = {}, limits = {} }) => {
    const settings = commentSettings(given);
    const pages = createPagesView(settings.hot);
    const words = followWords(moderation);
    let workersDb: Sql;
    const removals = createRemovals(() => workersDb);
    const screening = createScreening(moderation, () => workersDb);

    return defineFeature({
      name: 'comments',
      // Other features' parts are listed so that comments also run alone.
      actors: [thread, targetActor, wordLists, banActor, removals.actor, screening, inbox, directory],
      userData: commentData(removals.actor),
      projections: [
        createListsProjection(settings.hot, pages),
        searchProjection,
        rulesProjection,
        createAuditProjection(removals.actor.collections.audit),
      ],
      routes: [
        ...writeRoutes(settings),
        ...readRoutes(pages),
        searchRoute(limits),
        ...ownRoutes,
        settingsRoute(settings),
        ...(targets.routes ?? []),
        ...countRoutes,
        warmRoute,
        ...reviewRoutes,
        ...wordRoutes(words),
        ...banRoutes,
        peopleRoute,
        ...removals.routes,
        ...recordRoutes,
      ],
      checks: [
        ...[checkBan, checkTarget, checkOwnersBlock, checkParentsBlock, checkWords(words)].map(withPatience),
        addHolds(moderation, settings.extras.arePicturesTrusted),
        rememberPost,
      ],
      finalChecks: limits ? [checkPace(limits.target?.perHour, moderation.flooding)] : [],
      metrics: [refusalsMetric],
      channels: [targetChannelWithComments],
      example: { path: '/v1/targets/demo/comments', body: { text: 'Hello' } },
      startWorker: ({ db }) => (workersDb = db),
      async start(node) {
        const stops = [await words.start(node), await bans.start(node), keepWarm(node, pages)];
        return () => stops.map((stop) => stop());
      },
    });
  },
);
