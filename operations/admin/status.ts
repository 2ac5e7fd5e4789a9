// How far behind the installation is. The status route and the metrics both read this.

import type { App } from '../../api/app.ts';
import type { Sql } from '../../platform/database/database.ts';
import { loadProjectionStatuses } from '../../projections/status.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import type { Status } from './schemas.ts';

async function loadPartitions(sql: Sql, backlogs: BacklogWatch, now: number) {
  const rows = await sql.query<{ partition: number; nextOffset: number; reachedAt: number; mail: number }>(
    `select partition, next_offset as "nextOffset", reached_at as "reachedAt",
       (select coalesce(sum(message_count), 0) from hubbub.mail where partition = p.partition) as mail
     from hubbub.partitions p order by partition`,
  );
  const { counts } = backlogs;
  return rows.map(({ reachedAt, ...row }) => {
    const backlog = counts?.[row.partition] ?? null;
    const lagSeconds = backlog && Math.max(0, now - backlogs.waitingSince(row.partition, reachedAt)) / 1000;
    return { ...row, backlog, lagSeconds };
  });
}

export async function loadStatus(sql: Sql, app: App, backlogs: BacklogWatch, now: number) {
  const partitions = await loadPartitions(sql, backlogs, now);
  const projections = await loadProjectionStatuses(sql, app.projections.values(), now);
  const [counts] = await sql.query<Status['counts']>(
    `select (select count(*) from hubbub.timers) as timers, (select count(*) from hubbub.effects) as effects,
       (select count(*) from hubbub.parked) as parked, (select count(*) from hubbub.dead_letters) as "deadLetters"`,
  );
  return { partitions, projections, counts: counts as Status['counts'] };
}
