import { defineConfigurableFeature, defineFeature, Type } from '../../index.ts';
import { createPagesView } from './lists/pages.ts';
import { createListsProjection } from './lists/projection.ts';
import { readRoutes } from './read-routes.ts';
import { CommentsSetting, commentSettings } from './settings.ts';
import { targetChannelRule, targetRoutes } from './targets/routes.ts';
import { targetActor } from './targets/target.ts';
import { thread } from './thread/thread.ts';
import { writeRoutes } from './write-routes.ts';

export const comments = defineConfigurableFeature({ comments: CommentsSetting, limits: Type.Unknown() }, (config) => {
  const settings = commentSettings(config.comments);
  const pages = createPagesView(settings.hot);
  return defineFeature({
    name: 'comments',
    actors: [thread, targetActor],
    projections: [createListsProjection(settings.hot, pages)],
    routes: [...writeRoutes(settings), ...readRoutes(pages), ...targetRoutes],
    channels: [targetChannelRule],
    example: { path: '/v1/targets/demo/comments', body: { text: 'Hello' } },
  });
});
