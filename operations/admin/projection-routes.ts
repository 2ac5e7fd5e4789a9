import { Type } from 'typebox';
import type { App } from '../../api/app.ts';
import { defineRoute, type Route } from '../../api/define-route.ts';
import { loadProjectionStatuses } from '../../projections/status.ts';
import { problem } from '../../protocol/errors.ts';
import { listCopies, type Purpose, requestCopy } from '../../store/copies.ts';
import { ADMIN, ProjectionSchema } from './schemas.ts';

const params = Type.Object({ name: Type.String() });

export function projectionRoutes({ projections }: App): Route[] {
  function find(name: string) {
    const projection = projections.get(name);
    if (projection) return projection;
    const names = [...projections.keys()].join(', ') || 'none';
    throw problem('not_found', `No projection has that name. The projections are: ${names}.`);
  }

  const startRoute = (purpose: Purpose, summary: string) =>
    defineRoute({
      ...ADMIN,
      method: 'POST',
      path: `/v1/admin/projections/:name/${purpose}`,
      summary,
      params,
      response: Type.Object(
        { copy: Type.Integer({ description: "Names the work in the projection's status." }) },
        { title: 'ProjectionCopy' },
      ),
      async handle({ node, params: { name }, caller }) {
        const projection = find(name);
        const copies = (await listCopies(node.db)).filter((copy) => copy.projection === name);
        if (copies.some(({ live, version }) => live && version > projection.version)) {
          throw problem('conflict', `This node's code for "${name}" is older than its tables. Ask an upgraded node.`);
        }
        const copy = await requestCopy(node.db, projection, purpose);
        if (copy === undefined) throw problem('conflict', `"${name}" is being rebuilt. Verify it afterwards.`);
        node.logger.info({ by: caller.id, projection: name, copy }, `${purpose} requested`);
        return { copy };
      },
    });

  return [
    defineRoute({
      ...ADMIN,
      path: '/v1/admin/projections/:name',
      summary: "A projection's lag, its progress in a rebuild, and what its last verification found",
      params,
      response: ProjectionSchema,
      async handle({ node, params: { name } }) {
        const [status] = await loadProjectionStatuses(node.db, [find(name)], node.clock());
        if (!status) throw problem('not_found', `"${name}" has no tables. A node creates them when it starts.`);
        return status;
      },
    }),
    startRoute('rebuild', 'Start to rebuild a projection, or join the rebuild that is under way'),
    startRoute('verify', 'Start to compare a projection with its rebuild'),
  ];
}
