import { type UserEntry, userActor, userEntries } from '../../index.ts';
import { isoTime } from '../common/index.ts';
import { dropFromNews, inbox, isInNews } from '../notifications/index.ts';
import { checkIns } from './check-ins.ts';
import { favourites } from './favourites.ts';
import { hashOf } from './hyperloglog.ts';
import { removeLike, targetLikes } from './likes/actor.ts';
import { dropFollower, person } from './people/actor.ts';
import { viewers } from './viewers.ts';

const isKeyedBy = ({ key }: UserEntry, userId: string) => key === userId;

export const socialData = [
  userActor(favourites),
  userActor(checkIns),
  userActor(person),
  userEntries(person, person.collections.followers, {
    match: isKeyedBy,
    show: ({ value }) => ({ since: isoTime(value) }),
    erase: (context, _, userId) => dropFollower(context, userId),
  }),
  // Nobody learns who has blocked them.
  userEntries(person, person.collections.blocked, { match: isKeyedBy, show: () => undefined }),
  userEntries(targetLikes, targetLikes.collections.likers, {
    match: isKeyedBy,
    show: ({ value: [, likedAt] }) => ({ likedAt: isoTime(likedAt) }),
    erase(context, { actorKey: target, value }, userId) {
      removeLike(context, userId, value);
      const { count, toldOwnerId } = context.state;
      if (toldOwnerId === undefined) return;
      const others = count - Number(context.entries.likers.has(toldOwnerId));
      context.send(inbox, toldOwnerId, 'likes', { target, count: others, likedBy: [] });
    },
  }),
  userEntries(targetLikes, targetLikes.state, {
    match: ({ value: { untold, toldOwnerId } }, userId) =>
      [untold?.owner.id, toldOwnerId].includes(userId) || isInNews(untold?.news, userId),
    show: () => undefined,
    erase({ state }, _, userId) {
      if (state.toldOwnerId === userId) state.toldOwnerId = undefined;
      if (state.untold?.owner.id === userId) state.untold = undefined;
      dropFromNews(state.untold?.news, userId);
    },
  }),
  userEntries(viewers, viewers.state, {
    isHashed: true,
    match: ({ value }, userId) => value.hashes?.includes(hashOf(userId)) ?? false,
    show: () => ({ hasViewed: true }),
    erase(context, _, userId) {
      const { hashes = [] } = context.state;
      // The view still counts, as nobody's.
      hashes[hashes.indexOf(hashOf(userId))] = hashOf(context.newId());
    },
  }),
];
