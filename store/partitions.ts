// hubbub.partitions: how far each partition has come, and the fence that guards its commits.

import { randomInt } from 'node:crypto';
import type { Sql, Statement } from '../platform/database/database.ts';
import { prepared } from '../platform/database/prepared.ts';

export interface PartitionPosition {
  partition: number;
  commitNumber: number;
  /** Tells two commits apart that a restore gave the same number. */
  commitToken: number;
  nextOffset: number;
  /** The log's own time for the record before `nextOffset`, if it has one. */
  lastRecordAt: number | null;
}

/** Where a partition stands before a commit, with the offset and the accept time that it reaches. */
export interface Advance extends PartitionPosition {
  reachedAt?: number;
}

/** Every partition, in order. */
export function loadPositions(sql: Sql): Promise<(PartitionPosition & { reachedAt: number })[]> {
  return sql.query(
    prepared(`select partition, commit_number as "commitNumber", commit_token as "commitToken",
       next_offset as "nextOffset", last_record_at as "lastRecordAt", reached_at as "reachedAt"
     from hubbub.partitions order by partition`),
  );
}

/** For commands that may meet a database which an earlier release left, and which has no `last_record_at`. */
export function loadLogPositions(sql: Sql): Promise<Omit<Required<Advance>, 'commitNumber' | 'commitToken'>[]> {
  return sql.query(
    `select partition, next_offset as "nextOffset", reached_at as "reachedAt",
       (to_jsonb(p) ->> 'last_record_at')::bigint as "lastRecordAt" from hubbub.partitions p order by partition`,
  );
}

/** The first statement of a commit, which fails if another owner has committed since, and the positions after it. */
export function fence(advances: readonly Advance[]): { statement: Statement; positions: PartitionPosition[] } {
  const sorted = advances.toSorted((a, b) => a.partition - b.partition);
  const column = (name: keyof Advance) => sorted.map((advance) => advance[name]);
  const commitToken = randomInt(2 ** 47);
  return {
    statement: {
      text: prepared(`select hubbub.fence(
        $1::smallint[], $2::bigint[], $3::bigint[], $4::bigint, $5::bigint[], $6::bigint[], $7::bigint[])`),
      params: [
        ...(['partition', 'commitNumber', 'commitToken'] as const).map(column),
        commitToken,
        ...(['nextOffset', 'reachedAt', 'lastRecordAt'] as const).map(column),
      ],
    },
    positions: sorted.map((advance) => ({ ...advance, commitNumber: advance.commitNumber + 1, commitToken })),
  };
}

/** Each partition's commit number, as an expression, so that it can share a snapshot. */
export const HEADS = 'array(select commit_number::float8 from hubbub.partitions order by partition)';

export async function loadHeads(sql: Sql): Promise<number[]> {
  return (await sql.query<{ heads: number[] }>(`select ${HEADS} as heads`))[0]?.heads ?? [];
}
