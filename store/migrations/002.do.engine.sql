-- One row: what this database belongs to.
create table hubbub.installation (
  only_row boolean primary key default true check (only_row),
  id text not null,
  id_key text not null,
  partition_count integer not null,
  log_identity text not null
);

-- All times in the engine's tables are milliseconds since 1970 on the clock of the node that wrote them.
create table hubbub.partitions (
  partition smallint primary key,
  commit_number bigint not null default 0,
  next_offset bigint not null default 0,
  -- The newest accept time among the events applied. Outcomes expire by it.
  reached_at bigint not null default 0
) with (fillfactor = 10);

-- The first statement of every processor commit. It aborts the commit of anyone whose view is out of date.
create function hubbub.fence(numbers smallint[], commits bigint[], offsets bigint[], reached bigint[])
returns void language plpgsql as $$
begin
  for i in 1 .. cardinality(numbers) loop
    update hubbub.partitions
    set commit_number = commit_number + 1, next_offset = offsets[i], reached_at = greatest(reached_at, reached[i])
    where partition = numbers[i] and commit_number = commits[i];
    if not found then
      raise exception 'partition % has another owner', numbers[i] using errcode = 'HB001';
    end if;
  end loop;
end $$;

-- actor is "type/key". entry is "collection/key", "$state" or "$control". value is msgpack [version, value].
create table hubbub.entries (
  actor text collate "C" not null,
  entry text collate "C" not null,
  value bytea not null,
  primary key (actor, entry)
) with (fillfactor = 85);

-- A null body means applied, with no result.
create table hubbub.outcomes (
  id uuid not null,
  hour integer not null,
  partition smallint not null,
  body bytea,
  primary key (partition, id)
) with (autovacuum_vacuum_scale_factor = 0.02);
-- A pending outcome has the highest hour and never expires. The condition also keeps lookups by id off this index.
create index outcomes_by_age on hubbub.outcomes (partition, hour) where hour < 2147483647;

-- Messages between actors: written in the sender's commit, deleted in the receiver's.
create table hubbub.mail (
  partition smallint not null,
  sequence bigint generated always as identity,
  message_count integer not null,
  deliveries bytea not null,
  primary key (partition, sequence)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);

create table hubbub.timers (
  actor text collate "C" not null,
  name text collate "C" not null,
  partition smallint not null,
  due_at bigint not null,
  delivery bytea not null,
  primary key (actor, name)
) with (autovacuum_vacuum_scale_factor = 0.02);
create index timers_by_due on hubbub.timers (partition, due_at);

-- Calls that have not ended. A webhook has no actor, so that it outlives the actor that published.
create table hubbub.effects (
  id text collate "C" primary key,
  name text collate "C" not null,
  actor text collate "C",
  partition smallint not null,
  due_at bigint not null,
  failures integer not null default 0,
  delivery bytea not null
) with (autovacuum_vacuum_scale_factor = 0.02);
create index effects_by_due on hubbub.effects (name, due_at);
create index effects_by_actor on hubbub.effects (actor);

-- Messages that wait for a hold to end, a deletion to finish or newer code. Urgent ones pass a hold.
create table hubbub.parked (
  actor text collate "C" not null,
  urgent boolean not null,
  sequence bigint generated always as identity primary key,
  partition smallint not null,
  delivery bytea not null
) with (autovacuum_vacuum_scale_factor = 0.02);
create index parked_in_order on hubbub.parked (actor, urgent desc, sequence);

-- delivery is null when the bytes did not decode; they are then in raw.
create table hubbub.dead_letters (
  id bigint generated always as identity primary key,
  partition smallint not null,
  failed_at bigint not null,
  code text not null,
  error text not null,
  stack text,
  trace_id text,
  actor_type text,
  actor_key text,
  message text,
  delivery bytea,
  raw bytea,
  -- Its actor has been deleted since.
  is_orphan boolean not null default false
);
create index dead_letters_by_key on hubbub.dead_letters (actor_key);

-- The outbox that projections follow: one row for each commit that changed entries.
create table hubbub.changes (
  partition smallint not null,
  commit_number bigint not null,
  committed_at bigint not null,
  oldest_accepted_at bigint not null,
  change_count integer not null,
  sources text[] not null,
  body bytea not null,
  primary key (partition, commit_number)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, toast_tuple_target = 8160);
-- The rows live for seconds, so compressing them would be wasted work.
alter table hubbub.changes alter body set storage external;

-- A projection has one live copy of its tables, and at most one other that is being filled.
create table hubbub.projection_copies (
  id integer generated always as identity primary key,
  projection text not null,
  version integer not null,
  live boolean not null,
  purpose text not null check (purpose in ('rebuild', 'verify')),
  tables text[] not null,
  -- The last [actor, entry] fed in. Null once the copy is whole.
  scanned_to text[],
  scanned_count bigint not null default 0,
  -- Set when the changes that it still needed were dropped.
  abandoned boolean not null default false,
  unique (projection, live)
);

create table hubbub.projection_positions (
  copy integer not null references hubbub.projection_copies on delete cascade,
  partition smallint not null,
  commit_number bigint not null,
  primary key (copy, partition)
) with (fillfactor = 10);

-- The last thing of note about each projection: an error that stops it, and what a verification found.
create table hubbub.projection_reports (
  projection text primary key,
  error text,
  verified_copy integer,
  drift jsonb
);

create table hubbub.channels (
  name text collate "C" primary key,
  version bigint not null,
  -- The version before the latest frame.
  previous bigint not null default 0,
  frame_count bigint not null default 0
) with (fillfactor = 70);

-- Versions follow the clock, in microseconds, so that a restored database does not give out the lost ones again.
create function hubbub.next_version(version bigint) returns bigint language sql as $$
  select greatest(version + 1, (extract(epoch from clock_timestamp()) * 1000000)::bigint)
$$;

-- A ring of each channel's latest frames, each naming the version that it follows. events is a JSON array.
create table hubbub.frames (
  channel text collate "C" not null,
  slot integer not null,
  version bigint not null,
  written_at bigint not null,
  events text not null,
  previous bigint not null default 0,
  primary key (channel, slot)
) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05, toast_tuple_target = 8160);
-- Compressing took longer than writing the rest of a frame.
alter table hubbub.frames alter events set storage external;

-- One row for each request to erase a user. Once it is finished, nothing in it names them.
create table hubbub.erasures (
  id text primary key,
  user_id text,
  -- The user's own actors that have been found so far.
  actors text[] not null default '{}',
  step text not null default 'queued',
  problem text,
  requested_at bigint not null,
  finished_at bigint
);
create index erasures_unfinished on hubbub.erasures (requested_at) where finished_at is null;
