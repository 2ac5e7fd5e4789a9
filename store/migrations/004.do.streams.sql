-- One row for each consumer and sink that has something of note. name is "consumer/NAME" or "sink/NAME".
create table hubbub.streams (
  name text primary key,
  -- The cluster and the topic that a consumer's offsets belong to.
  topic_id text,
  problem text
);

-- partition is the topic's own. Every record from before reached_at has been put into the mail.
create table hubbub.consumer_positions (
  consumer text not null,
  partition integer not null,
  next_offset bigint not null,
  end_offset bigint not null,
  reached_at bigint not null default 0,
  primary key (consumer, partition)
) with (fillfactor = 10);

-- The first statement of every consumer's commit. It aborts the commit of a reader that another has overtaken.
create function hubbub.advance_consumer(
  name text, numbers integer[], from_offsets bigint[], next_offsets bigint[], end_offsets bigint[], reached bigint[]
) returns void language plpgsql as $$
begin
  for i in 1 .. cardinality(numbers) loop
    update hubbub.consumer_positions
    set next_offset = next_offsets[i], end_offset = end_offsets[i], reached_at = coalesce(reached[i], reached_at)
    where consumer = name and partition = numbers[i] and next_offset = from_offsets[i];
    if not found then
      raise exception 'partition % of the consumer % has another reader', numbers[i], name using errcode = 'HB001';
    end if;
  end loop;
end $$;

-- The time of the oldest consumed record in the row, if it has any.
alter table hubbub.mail add column oldest_record_at bigint;
-- The rows live for moments, so compressing them would be wasted work.
alter table hubbub.mail set (toast_tuple_target = 8160);

-- Events on their way to a sink: written in the turn's commit, deleted once Kafka has them.
create table hubbub.sink_events (
  sink text collate "C" not null,
  sequence bigint generated always as identity,
  written_at bigint not null,
  event_count integer not null,
  deliveries bytea not null,
  primary key (sink, sequence)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, toast_tuple_target = 8160);
