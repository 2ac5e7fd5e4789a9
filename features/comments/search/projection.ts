// The tables for searching and counting. They are apart from the public lists, which their many indexes would slow down.
import { type Change, defineProjection, type Output } from '../../../index.ts';
import { fold, isGuestId, isoTime } from '../../common/index.ts';
import { directory } from '../../profiles/index.ts';
import { isPublic, OPEN_TARGET, targetActor } from '../../targets/index.ts';
import { textsOf } from '../extras.ts';
import { hashPartitions } from '../lists/tables.ts';
import { needsReview, STATUSES, type StoredComment, timeOf } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { toSearchVector } from './lexemes.ts';

const STATUS_COUNTS = STATUSES.map((status) => `${status} bigint not null default 0`).join(', ');

function keepName(out: Output, source: string, user_id: string, name: string | null | undefined, at: number): void {
  if (name)
    out.upsert(
      'people_names',
      { source },
      { user_id, name, folded: fold(name).trim().slice(0, 256).toWellFormed(), at },
    );
  else out.delete('people_names', { source });
}

function applyComment({ key: id, before, after }: Change<StoredComment>, out: Output): void {
  const { target, place, author } = (after ?? before) as StoredComment;
  if (after) {
    const text = after.attachments
      ? textsOf(after)
          .map(([, part]) => part)
          .join('\n')
      : after.text;
    const found = { status: after.status, needs_review: needsReview(after), words: toSearchVector(text) };
    out.upsert('comment_search', { id, target }, { author_id: author.id, place, ...found });
  } else out.delete('comment_search', { id, target });
  // Guests have no profile.
  if (isGuestId((before?.author ?? author).id)) keepName(out, `comment/${id}`, author.id, after?.author.name, place);

  const differences = Object.fromEntries(
    STATUSES.map((status) => [status, Number(after?.status === status) - Number(before?.status === status)]),
  );
  out.add('comment_days', { day: isoTime(timeOf(place)).slice(0, 10), target }, differences);
}

export const searchProjection = defineProjection({
  name: 'comment-search',
  version: 2,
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
    -- Every search reads the whole list of words that are not yet sorted in, so that is kept short.
    create index on comment_search using gin (words) with (gin_pending_list_limit = 1024);
    create table unlisted_targets (target text collate "C" primary key);

    create table people_names (
      source text collate "C" primary key, user_id text collate "C" not null, name text not null,
      folded text collate "C" not null, at bigint not null);
    create index on people_names (folded);
    create index on people_names (user_id, at);

    create table comment_days (day date, target text collate "C", ${STATUS_COUNTS}, primary key (day, target));
    create index on comment_days (target, day);

    create table comment_reports (
      comment_id text collate "C", user_id text collate "C", reason text not null, at bigint not null,
      primary key (comment_id, user_id));
    create index on comment_reports (comment_id, at, user_id)`,
  sources: {
    comments: thread.collections.comments,
    reports: thread.collections.reports,
    rules: targetActor.state,
    profiles: directory.collections.users,
  },
  apply({ comments, reports, rules, profiles }, out) {
    for (const { actorKey: target, before = OPEN_TARGET, after = OPEN_TARGET } of rules) {
      if (!isPublic(after)) out.upsert('unlisted_targets', { target });
      else if (!isPublic(before)) out.delete('unlisted_targets', { target });
    }
    for (const { key: id, before, after } of profiles)
      if (before?.name !== after?.name) keepName(out, `profile/${id}`, id, after?.name, 0);
    for (const change of comments) applyComment(change, out);
    for (const { before, after } of reports) {
      const report = after ?? before;
      const key = { comment_id: report?.commentId, user_id: report?.userId };
      if (after) out.upsert('comment_reports', key, { reason: after.reason, at: after.at });
      else out.delete('comment_reports', key);
    }
  },
});
