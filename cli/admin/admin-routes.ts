import { defineRoute, type Route } from '../../ingress/define-route.ts';
import type { App } from '../app.ts';
import { actorRoutes } from './actor-routes.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import { deadLetterRoutes } from './dead-letter-routes.ts';
import { eventRoute } from './event-route.ts';
import { projectionRoutes } from './projection-routes.ts';
import type { Roster } from './roster.ts';
import { ADMIN, StatusSchema } from './schemas.ts';
import { loadStatus } from './status.ts';

export function adminRoutes({ app, backlogs, roster }: { app: App; backlogs: BacklogWatch; roster: Roster }): Route[] {
  const status = defineRoute({
    ...ADMIN,
    path: '/v1/admin/status',
    summary: 'Nodes, the lag of partitions and projections, and what waits',
    response: StatusSchema,
    async handle({ node }) {
      // Not from a replica, whose own lag would show as Hubbub's.
      const { partitions, ...rest } = await loadStatus(node.db, app, backlogs, node.clock());
      const { nodes } = roster;
      const ownerOf = (partition: number) =>
        nodes.find(({ workers }) => workers.some((worker) => worker.partitions.includes(partition)))?.name ?? null;
      return { nodes, partitions: partitions.map((row) => ({ ...row, owner: ownerOf(row.partition) })), ...rest };
    },
  });
  const { partitions } = app.config;
  return [
    status,
    ...actorRoutes(app),
    eventRoute(partitions),
    ...deadLetterRoutes(partitions),
    ...projectionRoutes(app),
  ];
}
