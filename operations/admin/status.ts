// How far behind the installation is. The status route and the metrics both read this.

import type { App } from '../../api/app.ts';
import type { Sql } from '../../platform/database/database.ts';
import { loadProjectionStatuses } from '../../projections/status.ts';
import { countMail } from '../../store/mail.ts';
import { loadPositions } from '../../store/partitions.ts';
import { countWaiting } from '../../store/waiting.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import { loadStreamStatuses } from './stream-status.ts';

async function loadPartitions(sql: Sql, backlogs: BacklogWatch, now: number) {
  const [rows, mail] = [await loadPositions(sql), await countMail(sql)];
  const { counts } = backlogs;
  return rows.map(({ partition, nextOffset, reachedAt }) => {
    const backlog = counts?.[partition] ?? null;
    const lagSeconds = backlog && Math.max(0, now - backlogs.waitingSince(partition, reachedAt)) / 1000;
    return { partition, nextOffset, mail: mail.get(partition) ?? 0, backlog, lagSeconds };
  });
}

export async function loadStatus(sql: Sql, app: App, backlogs: BacklogWatch, now: number) {
  const partitions = await loadPartitions(sql, backlogs, now);
  const projections = await loadProjectionStatuses(sql, app.projections.values(), now);
  return { partitions, projections, streams: await loadStreamStatuses(sql, app, now), counts: await countWaiting(sql) };
}
