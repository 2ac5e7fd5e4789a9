// Names, pictures and badges. Other features store a user's id alone, and look the rest up when they answer.
import { defineFeature, defineWrite, Type } from '../../index.ts';
import { perNode, UserId } from '../common/index.ts';
import { directory, profileFields, shardOf } from './directory.ts';
import { profileData } from './erasure.ts';
import { TokenFeed } from './token-feed.ts';

export { loadProfile, loadProfiles, PROFILE_AGE_MS, type Profile, ProfileSchema } from './lookup.ts';
export { loadRevisions, type ProfileStamp } from './revisions.ts';
export { directory };

const feedOf = perNode((node) => new TokenFeed(node));

const setProfile = defineWrite({
  method: 'PUT',
  path: '/v1/users/:id',
  summary: "Set a user's name, picture or badges. What is left out stays, and null clears.",
  allow: ['service'],
  params: Type.Object({ id: UserId }),
  body: Type.Object(profileFields),
  event: ({ params: { id }, body }) => directory.to(shardOf(id), 'set', { id, ...body }),
});

export const profiles = defineFeature({
  name: 'profiles',
  actors: [directory],
  userData: [profileData],
  routes: [setProfile],
  checks: [(_, request) => feedOf(request.node).note(request)],
  start: (node) => () => feedOf(node).stop(),
});
