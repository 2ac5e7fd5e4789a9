// Comments, the targets that they are under, and their moderation.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { LimitsSetting } from '../limits/index.ts';
import { inbox } from '../notifications/index.ts';
import { targetChannelRule, targetRoutes } from '../targets/routes.ts';
import { targetActor } from '../targets/target.ts';
import { checkBlocks } from './checks/blocks.ts';
import { checkPace } from './checks/pace.ts';
import { checkTarget } from './checks/target.ts';
import { checkText } from './checks/text.ts';
import { commentData } from './erasure.ts';
import { BusyPages } from './lists/busy-pages.ts';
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

export { readSubjects } from './lookup.ts';

export const comments = defineConfigurableFeature(
  { comments: CommentsSetting, moderation: ModerationSetting, limits: LimitsSetting },
  ({ comments: given, moderation = {}, limits = {} }) => {
    const settings = commentSettings(given);
    const pages = createPagesView(settings.hot);
    const words = followWords(moderation);
    const removals = createRemovals();
    const { repeats = 3, seconds = 600 } = moderation.flooding ?? {};
    const pace = limits && { perHour: limits.target?.perHour ?? 100_000, repeats, repeatsWithinMs: seconds * 1000 };

    return defineFeature({
      name: 'comments',
      // The inbox is listed so that comments also run without the notifications feature.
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
        ...targetRoutes,
        warmRoute,
        ...reviewRoutes,
        ...wordRoutes(words),
        ...banRoutes,
        ...removals.routes,
        ...recordRoutes,
      ],
      checks: [checkBan, checkTarget, checkBlocks, checkText(moderation, words)],
      finalChecks: pace ? [checkPace(pace)] : [],
      channels: [targetChannelRule],
      example: { path: '/v1/targets/demo/comments', body: { text: 'Hello' } },
      startWorker: removals.startWorker,
      async start(node) {
        const stops = [await words.start(node), await bans.start(node), keepWarm(node, pages)];
        return () => stops.map((stop) => stop());
      },
    });
  },
);
