// Where each projection stands, for operators.

import type { Projection } from '../api/define-projection.ts';
import type { Sql } from '../platform/database/database.ts';
import { type ListedCopy, listCopies, type Purpose } from '../store/copies.ts';
import { actorRange } from '../store/entries.ts';
import { sourcesOf } from './change-set.ts';
import type { Drift } from './verify.ts';

/** Bounds the cost of asking about a projection that is hours behind. */
const COUNTED_COMMITS_PER_PARTITION = 10_000;

export interface ProjectionStatus {
  name: string;
  /** Of this node's code. The live tables have `liveVersion` until a rebuild switches over. */
  version: number;
  liveVersion: number;
  liveCopy: number;
  isAbandoned: boolean;
  lagChanges: number;
  lagSeconds: number;
  error: string | null;
  fill: { copy: number; purpose: Purpose; scannedEntries: number; estimatedEntries: number } | null;
  verification: { copy: number; drift: Drift[] } | null;
}

/** A commit that holds nothing for the projection is no lag, though its position has yet to pass it. */
async function measureLag(sql: Sql, projection: Projection, live: ListedCopy, now: number) {
  if (live.behindSince === null) return { lagChanges: 0, lagSeconds: 0 };
  const [unseen] = await sql.query<{ count: number | null; since: number | null; commitCount: number }>(
    `select sum(change_count) filter (where is_followed) as count, min(committed_at) filter (where is_followed) as since,
       count(*) as "commitCount"
     from hubbub.projection_positions p, lateral (
       select change_count, committed_at, sources && $2::text[] as is_followed from hubbub.changes
       where partition = p.partition and commit_number > p.commit_number
       order by commit_number limit ${COUNTED_COMMITS_PER_PARTITION}) next
     where copy = $1`,
    [live.id, sourcesOf(projection)],
  );
  const mayHideMore = (unseen?.commitCount ?? 0) >= COUNTED_COMMITS_PER_PARTITION;
  const since = unseen?.since ?? (mayHideMore ? live.behindSince : now);
  return { lagChanges: unseen?.count ?? 0, lagSeconds: Math.max(0, now - since) / 1000 };
}

/** The planner's guess, since counting would cost as much as the scan itself. */
async function estimateEntries(sql: Sql, { sources }: Projection): Promise<number> {
  let total = 0;
  for (const type of new Set(Object.values(sources).map(({ actorType }) => actorType))) {
    const [explained] = await sql.query<{ 'QUERY PLAN': [{ Plan: { 'Plan Rows': number } }] }>(
      'explain (format json) select from hubbub.entries where actor > $1 and actor < $2',
      actorRange(type),
    );
    total += explained?.['QUERY PLAN'][0].Plan['Plan Rows'] ?? 0;
  }
  return total;
}

async function describeFill(sql: Sql, projection: Projection, { id, purpose, scannedCount, scannedTo }: ListedCopy) {
  const estimatedEntries = Math.max(scannedCount, scannedTo ? await estimateEntries(sql, projection) : 0);
  return { copy: id, purpose, scannedEntries: scannedCount, estimatedEntries };
}

export async function loadProjectionStatuses(
  sql: Sql,
  projections: Iterable<Projection>,
  now: number,
): Promise<ProjectionStatus[]> {
  // Copies first: once a verification's copy is gone, its report is there.
  const copies = await listCopies(sql);
  const reports = await sql.query<{ projection: string; copy: number; drift: Drift[] }>(
    'select projection, verified_copy as copy, drift from hubbub.projection_reports where verified_copy is not null',
  );
  const statuses: ProjectionStatus[] = [];
  for (const projection of projections) {
    const { name, version } = projection;
    const own = copies.filter((copy) => copy.projection === name);
    const live = own.find((copy) => copy.live);
    if (!live) continue;
    const filling = own.findLast((copy) => !copy.live || copy.scannedTo);
    const report = reports.find((found) => found.projection === name);
    statuses.push({
      name,
      version,
      liveVersion: live.version,
      liveCopy: live.id,
      isAbandoned: live.abandoned,
      ...(await measureLag(sql, projection, live, now)),
      error: live.error,
      fill: filling ? await describeFill(sql, projection, filling) : null,
      verification: report ? { copy: report.copy, drift: report.drift } : null,
    });
  }
  return statuses;
}
