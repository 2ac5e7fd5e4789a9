-- One row: a time that moves on only as real time passes and the log is worked off, whatever any clock does.
-- Outcomes and changes are stamped with its hour, and expire by it.
create table hubbub.age (
  only_row boolean primary key default true check (only_row),
  milliseconds bigint not null,
  upgraded_in_hour integer not null
) with (fillfactor = 10);

-- It begins at the time of day, by which a node of the first release, if one still runs, expires outcomes.
-- Those that are here already count as made at this moment, however their hours were arrived at.
insert into hubbub.age (milliseconds, upgraded_in_hour)
select extract(epoch from now()) * 1000,
  case when exists (select from hubbub.outcomes) then extract(epoch from now()) / 3600 else 0 end;

create function hubbub.age_hour() returns integer language sql stable as $$
  select (milliseconds / 3600000)::integer from hubbub.age
$$;

alter table hubbub.changes add column hour integer not null default hubbub.age_hour();

-- commit_token is random, since a restored database gives out its lost commit numbers again.
-- reached_at is the newest accept time in the last batch, and last_record_at the log's own time for the last record.
alter table hubbub.partitions add column commit_token bigint not null default 0, add column last_record_at bigint;

-- The first statement of every processor commit. It aborts the commit of anyone whose view is out of date.
create function hubbub.fence(
  numbers smallint[], commits bigint[], tokens bigint[], next_token bigint, offsets bigint[], reached bigint[], last_records bigint[]
) returns void language plpgsql as $$
begin
  for i in 1 .. cardinality(numbers) loop
    update hubbub.partitions
    set commit_number = commit_number + 1, commit_token = next_token, next_offset = offsets[i],
      reached_at = coalesce(reached[i], reached_at), last_record_at = last_records[i]
    where partition = numbers[i] and (commit_number, commit_token) = (commits[i], tokens[i]);
    if not found then
      raise exception 'partition % has another owner', numbers[i] using errcode = 'HB001';
    end if;
  end loop;
end $$;

-- The first release's fence, for its nodes during a deploy or after a rollback. They do not know a record's time.
create or replace function hubbub.fence(numbers smallint[], commits bigint[], offsets bigint[], reached bigint[])
returns void language sql as $$
  select hubbub.fence(numbers, commits, array_agg(commit_token order by place), 0, offsets, reached,
    array_agg(case when next_offset = offsets[place] then last_record_at end order by place))
  from unnest(numbers) with ordinality as given(partition, place) join hubbub.partitions using (partition)
$$;

-- A hash of the SQL that the copy's tables are known to match.
alter table hubbub.projection_copies add column definition text;

-- "type/collection", for all that any projection has ever followed. Changes to other entries stay out of the outbox.
create table hubbub.followed_sources (name text primary key);

-- Every node raises the count of each version that it runs, so that older code can tell a deploy from a rollback.
create table hubbub.projection_versions (
  projection text,
  version integer,
  heartbeats bigint not null default 0,
  primary key (projection, version)
) with (fillfactor = 10);

alter table hubbub.projection_reports add column verified_at bigint, add column rebuilt_at bigint;
