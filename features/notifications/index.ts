// An inbox for each user. Other features send it messages: see inbox.ts.
import { defineFeature, type Feature } from '../../index.ts';
import { inboxData } from './erasure.ts';
import { inbox } from './inbox.ts';
import type { SubjectReader } from './reading.ts';
import { inboxRoutes } from './routes.ts';

export { dropFromNews, inboxData, isInNews } from './erasure.ts';
export { inbox } from './inbox.ts';
export { gatherLike, type LikeNews } from './like-news.ts';
export type { Reader, Subject, SubjectReader } from './reading.ts';

/** Comments send to the inbox, so what a notice is about is read through a function that is handed in. */
export function createNotifications(readSubjects: SubjectReader): Feature {
  return defineFeature({
    name: 'notifications',
    actors: [inbox],
    userData: inboxData,
    routes: inboxRoutes(readSubjects),
    channels: [{ kind: 'user', isPerUser: true, allow: ({ caller, key }) => caller?.id === key }],
  });
}
