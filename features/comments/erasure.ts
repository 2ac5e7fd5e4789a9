import { type UserData, userEntries } from '../../index.ts';
import { auditData, isoTime, NOBODY } from '../common/index.ts';
import { dropFromNews, inbox, inboxData, isInNews } from '../notifications/index.ts';
import { targets } from '../targets/index.ts';
import { extrasOf } from './extras.ts';
import { banActor } from './moderation/bans.ts';
import type { createRemovals } from './moderation/removal.ts';
import { wordLists } from './moderation/words.ts';
import { deleteComment, findComment, saveComment } from './thread/save.ts';
import { likeOf, type Tally, timeOf, userKey } from './thread/stored.ts';
import { thread } from './thread/thread.ts';

const hidden = () => undefined;

const threadData = [
  userEntries(thread, thread.collections.comments, {
    match: ({ value }, userId) => value.author.id === userId,
    show: ({ value: { target, parentId, author, text, status, place, editedAt, ...rest } }) => ({
      ...{ target, parentId, author, text, status, ...extrasOf(rest) },
      createdAt: isoTime(timeOf(place)),
      editedAt: editedAt === null ? null : isoTime(editedAt),
    }),
    erase: (context, { key, value }) => deleteComment(context, key, value, NOBODY),
  }),
  userEntries(thread, thread.collections.comments, {
    match: ({ value }, userId) => value.replyTo?.id === userId,
    show: hidden,
    erase(context, { key, value }) {
      const withdrawals = value.withdrawals + Number(value.status === 'visible');
      saveComment(context, key, { ...value, replyTo: null, withdrawals });
    },
  }),
  userEntries(thread, thread.collections.likes, {
    match: ({ actorKey, key }, userId) => likeOf(actorKey, key).userId === userId,
    show: ({ actorKey, key, value }) => ({ commentId: likeOf(actorKey, key).commentId, likedAt: isoTime(value) }),
    erase(context, { actorKey, key }) {
      const { likes, tallies } = context.entries;
      const { commentId } = likeOf(actorKey, key);
      const tally = tallies.get(commentId) as Tally;
      likes.delete(key);
      tallies.set(commentId, { ...tally, likes: --tally.likes });
      const { author, target, status } = findComment(context, commentId);
      if (status === 'deleted') return;
      const count = tally.likes - Number(likes.has(userKey(commentId, author.id)));
      context.send(inbox, author.id, 'likes', { target, commentId, count, likedBy: [] });
    },
  }),
  userEntries(thread, thread.collections.tallies, {
    match: ({ value }, userId) => isInNews(value.news, userId),
    show: hidden,
    erase({ entries }, { key, value }, userId) {
      dropFromNews(value.news, userId);
      entries.tallies.set(key, value);
    },
  }),
  userEntries(thread, thread.collections.reports, {
    match: ({ value }, userId) => value.userId === userId,
    show: ({ value: { commentId, reason, at } }) => ({ commentId, reason, at: isoTime(at) }),
    erase(context, { key, value: { commentId, decisionCount } }) {
      context.entries.reports.delete(key);
      const comment = findComment(context, commentId);
      const isCounted = comment.reportCount > 0 && comment.decisionCount === decisionCount;
      if (isCounted) saveComment(context, commentId, { ...comment, reportCount: comment.reportCount - 1 });
    },
  }),
];

export const commentData = (removal: ReturnType<typeof createRemovals>['actor']): UserData[] => [
  ...threadData,
  ...inboxData,
  ...[thread, wordLists, banActor, removal].map(auditData),
  ...(targets.userData ?? []),
  userEntries(banActor, banActor.state, {
    match: ({ actorKey }, userId) => actorKey === userId,
    show: ({ value: { ban } }) => (ban ? { at: ban.at, until: ban.until, reason: ban.reason } : undefined),
    erase: (context) => context.destroy(),
  }),
  userEntries(banActor, banActor.state, {
    match: ({ value }, userId) => value.ban?.by === userId,
    show: hidden,
    erase: ({ state }) => void Object.assign(state.ban ?? {}, { by: NOBODY, reason: null }),
  }),
  userEntries(removal, removal.state, {
    match: ({ value: { by, filter } }, userId) => by === userId || filter.authorId === userId,
    show: hidden,
    erase({ state }, _, userId) {
      state.reason = undefined;
      if (state.by === userId) state.by = NOBODY;
      // Without its author, the filter would find everybody's comments.
      if (state.filter.authorId === userId) state.filter = { authorId: NOBODY };
    },
  }),
];
