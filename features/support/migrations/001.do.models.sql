-- Trained intent models, under a hash of their phrases. Any row may be deleted: the next start trains it again.
create table support_models (
  hash text primary key,
  model bytea not null,
  used_at timestamptz not null default now()
);
