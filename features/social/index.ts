// Likes and favourites of targets, the leaderboard, follows and blocks, unique viewers and check-ins.
import { defineConfigurableFeature, defineFeature } from '../../index.ts';
import { checkInRoutes, checkIns, TimeZoneSetting } from './check-ins.ts';
import { socialData } from './erasure.ts';
import { favouriteRoutes, favourites, favouritesProjection } from './favourites.ts';
import { targetLikes } from './likes/actor.ts';
import { leaderboardRoute } from './likes/leaderboard.ts';
import { likesProjection } from './likes/projection.ts';
import { likeRoutes } from './likes/routes.ts';
import { person } from './people/actor.ts';
import { discoveryRoutes } from './people/discovery.ts';
import { peopleProjection } from './people/projection.ts';
import { peopleRoutes } from './people/routes.ts';
import { viewerRoutes, viewers } from './viewers.ts';

export { TimeZoneSetting } from './check-ins.ts';
export { targetLikes } from './likes/actor.ts';
export { hasLikedTarget, likeCounts } from './likes/lookup.ts';
export { hasBlocked, person } from './people/actor.ts';

/** It needs the targets, profiles and notifications features beside it. */
export const social = defineConfigurableFeature({ timeZone: TimeZoneSetting }, ({ timeZone = 'UTC' }) =>
  defineFeature({
    name: 'social',
    actors: [targetLikes, favourites, person, viewers, checkIns],
    userData: socialData,
    projections: [likesProjection, favouritesProjection, peopleProjection],
    routes: [
      ...likeRoutes,
      leaderboardRoute,
      ...favouriteRoutes,
      ...peopleRoutes,
      ...discoveryRoutes,
      ...viewerRoutes,
      ...checkInRoutes(timeZone),
    ],
  }),
);
