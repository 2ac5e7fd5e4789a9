import type { Sql } from '../../platform/database/database.ts';
import { groupBy } from '../../platform/maps.ts';
import { COUNTED_COMMITS, loadLag } from '../../store/changes.ts';
import type { Definition } from '../../store/copies.ts';
import { listCopies, sourcesOf } from '../../store/copies.ts';

/** A projection that has not moved for this many looks is broken or not running. It must not stop writes. */
const STILL_LOOKS = 15;

interface Seen {
  position: number;
  stillLooks: number;
  /** By partition, the fewest changes that it has been behind since it began to move. */
  leastBehind: Map<number, number>;
}

/** How far the projections that work have fallen behind. One that catches up after a fault counts only if it loses ground. */
export class ProjectionBacklog {
  readonly #projections: ReadonlyMap<string, Definition>;
  #seen = new Map<number, Seen>();

  constructor(projections: ReadonlyMap<string, Definition>) {
    this.#projections = projections;
  }

  /** Changes, by partition. */
  async look(sql: Sql): Promise<Map<number, number>> {
    const followed = (await listCopies(sql)).flatMap(({ id, projection, live, scannedTo }) => {
      const definition = this.#projections.get(projection);
      return definition && live && !scannedTo ? [[id, sourcesOf(definition)] as const] : [];
    });
    const backlog = new Map<number, number>();
    const last = this.#seen;
    const lags = groupBy(await loadLag(sql, new Map(followed)), (lag) => lag.copy);
    this.#seen = new Map();
    for (const [copy, own] of lags) {
      const seen = follow(
        last.get(copy),
        own.reduce((sum, { position }) => sum + position, 0),
      );
      this.#seen.set(copy, seen);
      for (const { partition, overdueCount, commitCount } of own) {
        if (seen.stillLooks >= STILL_LOOKS || commitCount >= COUNTED_COMMITS) continue;
        const least = Math.min(seen.leastBehind.get(partition) ?? overdueCount, overdueCount);
        seen.leastBehind.set(partition, least);
        backlog.set(partition, Math.max(backlog.get(partition) ?? 0, overdueCount - least));
      }
    }
    return backlog;
  }
}

function follow(last: Seen | undefined, position: number): Seen {
  const stillLooks = !last ? STILL_LOOKS : last.position === position ? last.stillLooks + 1 : 0;
  return { position, stillLooks, leastBehind: last && stillLooks < STILL_LOOKS ? last.leastBehind : new Map() };
}
