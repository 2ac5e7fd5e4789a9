// Where each projection stands, for operators.

import type { Projection } from '../api/define-projection.ts';
import type { Sql } from '../platform/database/database.ts';
import type { Lag } from '../store/changes.ts';
import { COUNTED_COMMITS, loadLag } from '../store/changes.ts';
import { type ListedCopy, listCopies, type Purpose, sourcesOf } from '../store/copies.ts';
import { estimateEntries } from '../store/entry-scans.ts';
import type { Drift } from '../store/projection-reports.ts';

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
  verification: { copy: number; at: string | null; drift: Drift[] } | null;
  rebuiltAt: string | null;
}

const timeOf = (epochMs: number | null) => (epochMs === null ? null : new Date(epochMs).toISOString());

/** A commit that holds nothing for the projection is no lag, though its position has yet to pass it. */
function sumLag(partitions: readonly Lag[], now: number) {
  const since = partitions.map(
    (lag) => lag.waitingSince ?? (lag.commitCount >= COUNTED_COMMITS ? lag.behindSince : null) ?? now,
  );
  return {
    lagChanges: partitions.reduce((sum, { changeCount }) => sum + changeCount, 0),
    lagSeconds: (now - Math.min(now, ...since)) / 1000,
  };
}

async function describeFill(sql: Sql, projection: Projection, { id, purpose, scannedCount, scannedTo }: ListedCopy) {
  const estimatedEntries = Math.max(
    scannedCount,
    scannedTo ? await estimateEntries(sql, Object.values(projection.sources)) : 0,
  );
  return { copy: id, purpose, scannedEntries: scannedCount, estimatedEntries };
}

export async function loadProjectionStatuses(
  sql: Sql,
  projections: Iterable<Projection>,
  now: number,
): Promise<ProjectionStatus[]> {
  const copies = await listCopies(sql);
  const statuses: ProjectionStatus[] = [];
  for (const projection of projections) {
    const { name, version } = projection;
    const own = copies.filter((copy) => copy.projection === name);
    const live = own.find((copy) => copy.live);
    if (!live) continue;
    const filling = own.findLast((copy) => !copy.live || copy.scannedTo);
    statuses.push({
      name,
      version,
      liveVersion: live.version,
      liveCopy: live.id,
      isAbandoned: live.abandoned,
      ...sumLag(await loadLag(sql, new Map([[live.id, sourcesOf(projection)]])), now),
      error: live.error,
      fill: filling ? await describeFill(sql, projection, filling) : null,
      verification:
        live.verifiedCopy === null ? null : { copy: live.verifiedCopy, at: timeOf(live.verifiedAt), drift: live.drift },
      rebuiltAt: timeOf(live.rebuiltAt),
    });
  }
  return statuses;
}
