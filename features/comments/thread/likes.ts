// A like touches the liker's entry and the comment's tally. Its notice waits for a timer, which many likes share.
import { gatherLike, inbox } from '../../notifications/index.ts';
import { checkMayAnswer, findComment, refuseMissing } from './save.ts';
import { stampsOf, type ThreadContext, userKey } from './stored.ts';

const GATHER_MS = 1000;
const GAP_GROWTH = 4;
const LONGEST_GAP_MS = 60_000;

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
    const [toldAt, gapMs] = tally.told ?? [0, 0];
    context.setTimer(`likes/${id}`, Math.max(context.now + GATHER_MS, toldAt + gapMs), 'tellLikes', { id });
  }
  tally.news = { ...gatherLike(tally.news, userId, isLiked), restricted: stampsOf(context).isRestricted === true };
  tallies.set(id, tally);
}

/** While likes keep coming, the gap between notices grows. */
export function tellLikes(context: ThreadContext, id: string): void {
  const { tallies, likes } = context.entries;
  const { news, ...tally } = tallies.get(id) ?? refuseMissing(context);
  const { author, target, status } = findComment(context, id);
  const [toldAt, gapMs] = tally.told ?? [0, 0];
  const lastGapMs = context.now - toldAt > 2 * gapMs ? GATHER_MS : gapMs;
  tallies.set(id, { ...tally, told: [context.now, Math.min(lastGapMs * GAP_GROWTH, LONGEST_GAP_MS)] });
  if (!news || status === 'deleted') return;
  const count = tally.likes - Number(likes.has(userKey(id, author.id)));
  context.send(inbox, author.id, 'likes', { target, commentId: id, count, ...news });
}
