// Moderators' tables. They are apart from the public lists, which their many indexes would slow down.
import { type Change, defineProjection, type Output, type Source } from '../../../index.ts';
import type { AuditRecord } from '../../common/index.ts';
import { isoTime } from '../../common/index.ts';
import { targetActor } from '../../targets/index.ts';
import { hashPartitions } from '../lists/tables.ts';
import { toSearchVector } from '../search/filter.ts';
import { needsReview, STATUSES, type StoredComment, timeOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { banActor } from './bans.ts';
import { moderationChannel } from './followed.ts';
import { wordLists } from './words.ts';

const STATUS_COUNTS = STATUSES.map((status) => `${status} bigint not null default 0`).join(', ');

function applyComment({ key: id, before, after }: Change<StoredComment>, out: Output): void {
  const { target, place, author } = (after ?? before) as StoredComment;
  if (after) {
    const found = { status: after.status, needs_review: needsReview(after), words: toSearchVector(after.text) };
    out.upsert('comment_search', { id, target }, { author_id: author.id, place, ...found });
  } else out.delete('comment_search', { id, target });

  const differences = Object.fromEntries(
    STATUSES.map((status) => [status, Number(after?.status === status) - Number(before?.status === status)]),
  );
  out.add('comment_days', { day: isoTime(timeOf(place)).slice(0, 10), target }, differences);
}

export const searchProjection = defineProjection({
  name: 'comment-search',
  tables: `
    create table comment_search (
      id text collate "C", target text collate "C", author_id text collate "C" not null, place bigint not null,
      status text not null, needs_review boolean not null, words tsvector not null, primary key (id, target)
    ) partition by hash (target);
    ${hashPartitions('comment_search')}
    create index on comment_search (place, id);
    create index on comment_search (author_id, place, id);
    create index on comment_search (target, place, id);
    create index on comment_search (status, place, id) where status <> 'visible';
    create index on comment_search (place, id) where needs_review;
    create index on comment_search using gin (words);

    create table comment_days (day date, target text collate "C", ${STATUS_COUNTS}, primary key (day, target));
    create index on comment_days (target, day);

    create table comment_reports (
      comment_id text collate "C", user_id text collate "C", reason text not null, at bigint not null,
      primary key (comment_id, user_id));
    create index on comment_reports (comment_id, at, user_id)`,
  sources: { comments: thread.collections.comments, reports: thread.collections.reports },
  apply({ comments, reports }, out) {
    for (const change of comments) applyComment(change, out);
    for (const { before, after } of reports) {
      const report = after ?? before;
      const key = { comment_id: report?.commentId, user_id: report?.userId };
      if (after) out.upsert('comment_reports', key, { reason: after.reason, at: after.at });
      else out.delete('comment_reports', key);
    }
  },
});

export const rulesProjection = defineProjection({
  name: 'moderation-rules',
  tables: `
    create table moderation_words (key text primary key, list text not null, word text not null, is_listed boolean not null);
    create table moderation_bans (
      user_id text collate "C" primary key, at bigint not null, until bigint, by text not null, reason text)`,
  sources: { words: wordLists.collections.words, bans: banActor.state },
  channels: ['moderation'],
  apply({ words, bans }, out) {
    for (const { key, after } of words) {
      if (after)
        out.upsert('moderation_words', { key }, { list: after.list, word: after.word, is_listed: after.isListed });
      else out.delete('moderation_words', { key });
      out.publish(moderationChannel('words'));
    }
    for (const { actorKey, after } of bans) {
      if (after?.ban) out.upsert('moderation_bans', { user_id: actorKey }, { ...after.ban });
      else out.delete('moderation_bans', { user_id: actorKey });
      out.publish(moderationChannel('bans'));
    }
  },
});

export const createAuditProjection = (removals: Source<AuditRecord>) =>
  defineProjection({
    name: 'moderation-audit',
    tables: `
      create table moderation_audit (
        id text collate "C" primary key, at bigint not null, by text not null, action text not null,
        target text, comment_id text, user_id text, reason text, details json);
      create index on moderation_audit (at, id);
      ${['by', 'target', 'comment_id', 'user_id'].map((name) => `create index on moderation_audit (${name}, at, id);`).join('')}`,
    sources: {
      threads: thread.collections.audit,
      targets: targetActor.collections.audit,
      words: wordLists.collections.audit,
      bans: banActor.collections.audit,
      removals,
    },
    apply(changes, out) {
      for (const { key: id, after } of Object.values(changes).flat()) {
        if (after) {
          const { at, by, action, target, commentId, userId, reason, details } = after;
          const about = { target, comment_id: commentId, user_id: userId };
          out.upsert('moderation_audit', { id }, { at, by, action, ...about, reason, details });
        } else out.delete('moderation_audit', { id });
      }
    },
  });
