import { userActor, userEntries } from '../../index.ts';
import { causeOf, inbox } from './inbox.ts';
import type { LikeNews } from './like-news.ts';

const without = (userId: string, ids: string[] = []) => ids.filter((id) => id !== userId);

export const isInNews = (news: LikeNews | undefined, userId: string): boolean =>
  news !== undefined && [...news.likedBy, ...news.unlikedBy].includes(userId);

export function dropFromNews(news: LikeNews | undefined, userId: string): void {
  if (!news) return;
  news.likedBy = without(userId, news.likedBy);
  news.unlikedBy = without(userId, news.unlikedBy);
}

/** Their own inbox, and their traces in other people's, which are not theirs to see. */
export const inboxData = [
  userActor(inbox),
  userEntries(inbox, inbox.collections.notices, {
    match: ({ value: { by, heardOf = [] } }, userId) => [...by, ...heardOf].includes(userId),
    show: () => undefined,
    erase({ entries: { notices, causes } }, { key, value: notice }, userId) {
      // Its count comes from the actor that had the like.
      if (notice.kind === 'like') {
        return notices.set(key, {
          ...notice,
          by: without(userId, notice.by),
          heardOf: without(userId, notice.heardOf),
        });
      }
      notices.delete(key);
      causes.delete(causeOf(notice));
    },
  }),
  userEntries(inbox, inbox.collections.muted, { match: ({ key }, userId) => key === userId, show: () => undefined }),
];
