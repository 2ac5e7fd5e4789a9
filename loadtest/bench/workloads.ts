// The requests of each kind of writing. The nth request is the same for every contender, apart from its ids.
import { type Client, forEach, tokenFor, upTo } from '../lab/client.ts';
import { skewedRank } from '../lab/skew.ts';
import type { PlannedRequest } from '../lab/wrk.ts';
import type { Sizes } from './measurement.ts';
import { awaitTotal } from './totals.ts';

const TARGET_COUNT = 100;
const LIKED_TARGET_COUNT = 10_000;
const KNOWN_USER_COUNT = 5000;
const WORDS =
  `the a this that I you it is was so and but not just really still never always love hate watched heard song video
  ending part minute time first best worst funny true who why how here again years later today everyone nobody`.split(
    /\s+/,
  );

const tokens: string[] = [];
export function tokenOf(user: number): string {
  tokens[user] ??= tokenFor(`user-${user}`, { exp: Math.floor(Date.now() / 1000) + 86_400 });
  return tokens[user];
}

/** A large prime stride, so that neighbouring numbers give unrelated ones. */
const scatter = (number: number, count: number) => (number * 7919) % count;
export const targetOf = (comment: number): string => `video-${comment % TARGET_COUNT}`;
export const commentsPath = (target: string): string => `/v1/targets/${target}/comments`;

/** Five to twenty common words, and one that no other text has. */
export const textOf = (number: number): string =>
  `${upTo(5 + (number % 16))
    .map((place) => WORDS[scatter(number + place * place, 1009) % WORDS.length])
    .join(' ')} n${number}`;

/** Posts root comments, and gives their ids once all of them are listed. */
export async function postComments(client: Client, count: number, target = targetOf, earlier = 0): Promise<string[]> {
  const ids: string[] = [];
  await forEach(upTo(count), 128, async (index) => {
    const call = { token: tokenOf(index % KNOWN_USER_COUNT), body: { text: textOf(index) } };
    ids[index] = (await client.call<{ id: string }>('POST', commentsPath(target(index)), call)).id;
  });
  await awaitTotal(client, 'comments', earlier + count);
  return ids;
}

/** Each user goes through the comments from a start of their own, so that no pair comes twice. */
export function nthLike(index: number, commentCount: number): { user: number; comment: number } {
  const user = index % KNOWN_USER_COUNT;
  return { user, comment: scatter(2 * user + Math.floor(index / KNOWN_USER_COUNT), commentCount) };
}

const like = (id: string | undefined, user: number) => ({
  method: 'PUT',
  path: `/v1/comments/${id}/like`,
  token: tokenOf(user),
});

const likeTarget = (target: number, user: number) => ({ ...like('', user), path: `/v1/targets/video-${target}/like` });

export interface Workload {
  counts: 'likes' | 'targetLikes' | 'comments';
  /** That exist beforehand. By default, `sizes.comments`. */
  commentCount?(sizes: Sizes): number;
  request(index: number, ids: readonly string[]): PlannedRequest;
}

export const WORKLOADS = {
  likes: {
    counts: 'likes',
    request(index, ids) {
      const { user, comment } = nthLike(index, ids.length);
      return like(ids[comment], user);
    },
  },
  'new-user-likes': {
    counts: 'likes',
    request: (index, ids) => like(ids[scatter(index, ids.length)], KNOWN_USER_COUNT + index),
  },
  'hot-likes': {
    counts: 'likes',
    commentCount: () => 1,
    request: (index, ids) => like(ids[0], KNOWN_USER_COUNT + index),
  },
  'opaque-key-likes': {
    counts: 'likes',
    request(index, ids) {
      const { user, comment } = nthLike(index, ids.length);
      return { ...like(ids[comment], user), idempotencyKey: `like:${user}:${ids[comment]}` };
    },
  },
  /** The popular comments are scattered among the others, and each like is by a new user. */
  'zipf-likes': {
    counts: 'likes',
    commentCount: (sizes) => sizes.coldComments,
    request: (index, ids) => like(ids[scatter(skewedRank(index, ids.length), ids.length)], KNOWN_USER_COUNT + index),
  },
  'target-likes': {
    counts: 'targetLikes',
    commentCount: () => 1,
    request(index) {
      const { user, comment: target } = nthLike(index, LIKED_TARGET_COUNT);
      return likeTarget(target, user);
    },
  },
  'hot-target-likes': {
    counts: 'targetLikes',
    commentCount: () => 1,
    request: (index) => likeTarget(0, KNOWN_USER_COUNT + index),
  },
  /** Every second one is a reply. */
  comments: {
    counts: 'comments',
    request(index, ids) {
      const near = scatter(Math.floor(index / 2), ids.length);
      const isReply = index % 2 === 1;
      return {
        method: 'POST',
        path: commentsPath(targetOf(isReply ? near : near + TARGET_COUNT / 2)),
        token: tokenOf(index % KNOWN_USER_COUNT),
        body: { text: textOf(ids.length + index), parentId: isReply ? ids[near] : undefined },
      };
    },
  },
} satisfies Record<string, Workload>;
