import { gatherLike, inbox } from '../../notifications/index.ts';
import { targetChannel } from '../../targets/index.ts';
import { checkMayAnswer, findComment, refuseMissing } from './save.ts';
import { stampsOf, type ThreadContext, userKey } from './stored.ts';

const GATHER_MS = 1000;
const LONGEST_GATHER_MS = 60_000;
/** So that a popular comment's author is not told every second. */
const GATHER_MS_PER_EARLIER_LIKE = 3000;

export function setLike(context: ThreadContext, id: string, isLiked: boolean): void {
  const { tallies, likes } = context.entries;
  const userId = context.caller.id;
  const key = userKey(id, userId);
  const wasLiked = likes.has(key);
  const tally = tallies.get(id) ?? refuseMissing(context);
  if (tally.status === 'deleted') refuseMissing(context);
  if (isLiked && tally.status !== 'visible') checkMayAnswer(context, findComment(context, id));
  if (isLiked === wasLiked) return;
  if (isLiked) likes.set(key, context.acceptedAt);
  else likes.delete(key);
  tally.likes += isLiked ? 1 : -1;
  const { target } = tally;
  context.emit(targetChannel(target), {
    kind: isLiked ? 'comment.liked' : 'comment.unliked',
    commentId: id,
    target,
    userId,
  });
  if (!tally.news) {
    const popularMs = Math.min((tally.likes - 1) * GATHER_MS_PER_EARLIER_LIKE, LONGEST_GATHER_MS);
    context.setTimer(`likes/${id}`, context.now + Math.max(GATHER_MS, popularMs), 'tellLikes', { id });
  }
  const { likedBy, unlikedBy } = gatherLike(tally.news, userId, isLiked);
  tally.news = { likedBy, unlikedBy, restricted: stampsOf(context).isRestricted === true };
  tallies.set(id, tally);
}

export function tellLikes(context: ThreadContext, id: string): void {
  const { tallies, likes } = context.entries;
  const { news, ...tally } = tallies.get(id) ?? refuseMissing(context);
  const { author, target, status } = findComment(context, id);
  tallies.set(id, tally);
  if (!news || status === 'deleted') return;
  const count = tally.likes - Number(likes.has(userKey(id, author.id)));
  context.send(inbox, author.id, 'likes', { target, commentId: id, count, ...news });
}
