import type { HotWeights } from '../settings.ts';

const TABLE_PARTITIONS = 8;

export const hashPartitions = (table: string): string =>
  Array.from(
    { length: TABLE_PARTITIONS },
    (_, remainder) => `create table ${table}_${remainder} partition of ${table}
      for values with (modulus ${TABLE_PARTITIONS}, remainder ${remainder});`,
  ).join('\n');

/** Computed and not stored, so that new weights rank rightly at once. Their index comes with a rebuild. */
export const engagement = ({ likeWeight, replyWeight }: HotWeights): string =>
  `(likes * ${likeWeight} + replies * ${replyWeight})`;

/**
 * A limit that the planner cannot see. If it believes that there are fewer rows than a plain limit, it fetches and sorts
 * them all, and its statistics trail a thread that has just gone viral.
 */
export const firstRows = (count: number | string): string => `limit (select ${count}::int)`;

// Only what the public may see has rows, and a root's root_id is null. The keys start with the id, so that even
// without statistics the planner has no way to a target's rows but the index that has them in order.
export const listTables = (weights: HotWeights): string => `
  create table comments (
    id text collate "C", target text collate "C", root_id text collate "C", place bigint not null, content json not null,
    primary key (id, target)
  ) partition by hash (target);
  ${hashPartitions('comments')}
  create index on comments (target, place, id) where root_id is null;
  create index on comments (root_id, place, id) where root_id is not null;

  create table comment_ranks (
    id text collate "C", target text collate "C", root_id text collate "C", place bigint not null,
    likes bigint not null, replies bigint not null,
    primary key (id, target)
  ) partition by hash (target);
  ${hashPartitions('comment_ranks')}
  create index on comment_ranks (target, ${engagement(weights)}, place, id) where root_id is null;
  create index on comment_ranks (root_id, likes desc, place, id) where root_id is not null;

  create table comment_counts (
    target text collate "C" primary key, visible bigint not null default 0, withdrawals bigint not null default 0
  )`;
