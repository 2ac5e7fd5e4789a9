// The built-in features' data, for adopters' projections. These shapes stay when the stored ones change.

import type { Source } from '../index.ts';
import { likeOf, publicComment, thread } from './comments/index.ts';
import { person, targetLikes } from './social/index.ts';

function shaped<Stored, Value>(
  source: Source<Stored>,
  shape: (value: Stored, actorKey: string, key: string) => Value,
): Source<Value> {
  return {
    ...(source as Source<never>),
    read(stored, place) {
      if (!place) throw new Error('The sources of hubbub/features are for projections only.');
      return shape(source.read(stored), place.actorKey, place.key);
    },
  };
}

export const sources = {
  comments: shaped(thread.collections.comments, (comment, _, id) => publicComment(id, comment)),
  commentLikes: shaped(thread.collections.likes, (likedAt, rootId, key) => ({ ...likeOf(rootId, key), likedAt })),
  targetLikes: shaped(targetLikes.collections.likers, ([, likedAt], target, userId) => ({ target, userId, likedAt })),
  follows: shaped(person.collections.followers, (since, userId, followerId) => ({ userId, followerId, since })),
};
