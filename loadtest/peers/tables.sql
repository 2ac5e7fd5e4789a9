-- The rows, indexes and counters that Hubbub's lists are read from, without its partitions.
create table comments (
  id text collate "C" primary key, target text collate "C" not null, root_id text collate "C", place bigint not null,
  content json not null
);
create index on comments (target, place, id) where root_id is null;
create index on comments (root_id, place, id) where root_id is not null;

-- Narrow, so that a like does not rewrite a comment's text and its other indexes.
create table comment_ranks (
  id text collate "C" primary key, target text collate "C" not null, root_id text collate "C", place bigint not null,
  likes bigint not null default 0, replies bigint not null default 0
) with (fillfactor = 70);
create index on comment_ranks (target, (likes + replies), place, id) where root_id is null;
create index on comment_ranks (root_id, likes desc, place, id) where root_id is not null;

create table comment_counts (target text collate "C" primary key, visible bigint not null) with (fillfactor = 70);
create table likes (comment_id text collate "C", user_id text collate "C", primary key (comment_id, user_id));

-- A target's likers, newest first, and the counts that its two leaderboards are read from.
create table target_likers (
  target text collate "C", user_id text collate "C", liked_at bigint not null, primary key (target, user_id)
);
create index on target_likers (target, liked_at);
create table target_like_counts (
  target text collate "C" primary key, all_time bigint not null, last_day bigint not null
) with (fillfactor = 70);
create index on target_like_counts ((-all_time), target);
create index on target_like_counts ((-last_day), target) where last_day > 0;

-- What Hubbub keeps for moderators' search and daily counts.
create table comment_search (
  id text collate "C" primary key, target text collate "C" not null, author_id text collate "C" not null,
  place bigint not null, status text not null default 'visible', needs_review boolean not null default false,
  words tsvector not null
);
create index on comment_search (place, id);
create index on comment_search (author_id, place, id);
create index on comment_search (target, place, id);
create index on comment_search (status, place, id) where status <> 'visible';
create index on comment_search (place, id) where needs_review;
create index on comment_search using gin (words);

create table comment_days (
  day date, target text collate "C", visible bigint not null, primary key (day, target)
) with (fillfactor = 70);
create index on comment_days (target, day);
