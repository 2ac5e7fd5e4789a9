import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import { actorRoutes } from './actor-routes.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import { consoleRoutes } from './console.ts';
import { deadLetterRoutes } from './dead-letter-routes.ts';
import { eventRoute } from './event-route.ts';
import { projectionRoutes } from './projection-routes.ts';
import type { Roster } from './roster.ts';
import { type ActivitySample, ActivitySchema, ADMIN, StatusSchema } from './schemas.ts';
import { loadStatus } from './status.ts';

interface AdminParts {
  app: App;
  backlogs: BacklogWatch;
  roster: Roster;
  samples: ActivitySample[];
}

export function adminRoutes({ app, backlogs, roster, samples }: AdminParts): Route[] {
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
  return [
    status,
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/activity',
      summary: 'Throughput, latency and backlog of all nodes together, each second of the last three minutes',
      response: Type.Object({ samples: Type.Array(ActivitySchema) }),
      handle: () => ({ samples }),
    }),
    ...consoleRoutes(app),
    ...actorRoutes(app),
    eventRoute(app),
    ...deadLetterRoutes(app),
    ...projectionRoutes(app),
  ];
}
