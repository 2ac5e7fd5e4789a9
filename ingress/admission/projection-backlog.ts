import type { Sql } from '../../platform/database/database.ts';

/** A projection that has not moved for this many looks is broken or not running. It must not stop writes. */
const STILL_LOOKS = 15;
/** Changes that are this fresh are only on their way. */
const USUAL_LAG_MS = 3000;
const COUNTED_COMMITS = 10_000;

const POSITIONS = `select copy, sum(commit_number)::bigint as position from hubbub.projection_positions
  where copy in (select id from hubbub.projection_copies where live and scanned_to is null) group by copy`;

const OVERDUE = `select copy, partition, count(*) as "commitCount",
    coalesce(sum(change_count) filter (where committed_at < newest - ${USUAL_LAG_MS}), 0) as "changeCount"
  from hubbub.projection_positions p, lateral (
    select change_count, committed_at, max(committed_at) over () as newest from (
      select change_count, committed_at from hubbub.changes
      where partition = p.partition and commit_number > p.commit_number order by commit_number limit ${COUNTED_COMMITS}) next
  ) unread where copy = any($1::int[]) group by copy, partition`;

interface Seen {
  position: number;
  stillLooks: number;
  /** By partition, the fewest changes that it has been behind since it began to move. */
  leastBehind: Map<number, number>;
}

/** How far the projections that work have fallen behind. One that catches up after a fault counts only if it loses ground. */
export class ProjectionBacklog {
  #seen = new Map<number, Seen>();

  /** Changes, by partition. */
  async look(sql: Sql): Promise<Map<number, number>> {
    const positions = await sql.query<{ copy: number; position: number }>(POSITIONS);
    this.#seen = new Map(positions.map(({ copy, position }) => [copy, follow(this.#seen.get(copy), position)]));
    const moving = [...this.#seen].filter(([, { stillLooks }]) => stillLooks < STILL_LOOKS);
    const backlog = new Map<number, number>();
    if (moving.length === 0) return backlog;

    const rows = await sql.query<Record<'copy' | 'partition' | 'commitCount' | 'changeCount', number>>(OVERDUE, [
      moving.map(([copy]) => copy),
    ]);
    for (const [copy, { leastBehind }] of moving) {
      const own = rows.filter((row) => row.copy === copy);
      for (const partition of leastBehind.keys())
        if (!own.some((row) => row.partition === partition)) leastBehind.set(partition, 0);
      for (const { partition, changeCount } of own.filter(({ commitCount }) => commitCount < COUNTED_COMMITS)) {
        const least = Math.min(leastBehind.get(partition) ?? changeCount, changeCount);
        leastBehind.set(partition, least);
        backlog.set(partition, Math.max(backlog.get(partition) ?? 0, changeCount - least));
      }
    }
    return backlog;
  }
}

function follow(last: Seen | undefined, position: number): Seen {
  const stillLooks = !last ? STILL_LOOKS : last.position === position ? last.stillLooks + 1 : 0;
  return { position, stillLooks, leastBehind: last && stillLooks < STILL_LOOKS ? last.leastBehind : new Map() };
}
