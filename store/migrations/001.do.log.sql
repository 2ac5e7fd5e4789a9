-- The inbox of a single node: one row for each partition of each append. Offsets are dense, so the next row of a
-- partition has only one possible key, and of two appends that race for it the primary key lets one through.
create table hubbub.log (
  partition integer not null,
  first_offset bigint not null,
  record_count integer not null,
  -- Each record's value, after its length in four bytes, big-endian.
  records bytea not null,
  primary key (partition, first_offset)
) with (toast_tuple_target = 8160);

-- Rows live for moments, so compressing them would be wasted work.
alter table hubbub.log alter column records set storage external;
