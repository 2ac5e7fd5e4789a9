// A like touches the liker's entry and the comment's tally. Its notice waits for a timer, which many likes share.
import { gatherLike, inbox } from '../../notifications/index.ts';
import { checkMayAnswer, findComment, refuseMissing } from './save.ts';
import { stampsOf, type ThreadContext, userKey } from './stored.ts';

const GATHER_MS = 1000;
const LONGEST_GATHER_MS = 60_000;
/** A notice costs more than a like, so the further behind the processor is, the more likes share one. */
const GATHER_PER_LAG = 100;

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
  if (!tally.news) {
    const gatherMs = Math.max(GATHER_MS, GATHER_PER_LAG * (context.now - context.acceptedAt));
    context.setTimer(`likes/${id}`, context.now + Math.min(gatherMs, LONGEST_GATHER_MS), 'tellLikes', { id });
  }
  tally.news = { ...gatherLike(tally.news, userId, isLiked), restricted: stampsOf(context).isRestricted === true };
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
