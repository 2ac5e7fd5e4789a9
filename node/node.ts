// Starts the chosen roles of one node on its backends.

import type { FastifyInstance } from 'fastify';
import type { App } from '../api/app.ts';
import { Health } from '../ingress/admission/health.ts';
import { serveWidgets } from '../ingress/http/built-files.ts';
import { measureRoutes } from '../ingress/http/route-metrics.ts';
import { createServer } from '../ingress/http/server.ts';
import { Tokens } from '../ingress/http/tokens.ts';
import { type Ingress, startIngress } from '../ingress/ingress.ts';
import { ChannelWatch } from '../ingress/reads/channel-watch.ts';
import { guardDatabase } from '../ingress/reads/guarded-database.ts';
import { ReplicaPages } from '../ingress/reads/replica-pages.ts';
import { ViewCache } from '../ingress/reads/view-cache.ts';
import { watchActivity } from '../operations/admin/activity.ts';
import { adminRoutes } from '../operations/admin/admin-routes.ts';
import { BacklogWatch } from '../operations/admin/backlog-watch.ts';
import { serveConsole } from '../operations/admin/console.ts';
import { serveMetrics } from '../operations/admin/metrics-route.ts';
import { Roster } from '../operations/admin/roster.ts';
import type { ActivitySample } from '../operations/admin/schemas.ts';
import { serveExport } from '../operations/backups/export-route.ts';
import { startEraser } from '../operations/users/eraser.ts';
import { userRoutes } from '../operations/users/user-routes.ts';
import type { Clock } from '../platform/clock.ts';
import type { NodeRole, RouteGroup } from '../platform/settings/environment.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { type Processor, startProcessor } from '../processor/processor.ts';
import { startStreams } from '../processor/streams/streams.ts';
import { type Projections, startProjections } from '../projections/projections.ts';
import { VersionWatch } from '../projections/version-watch.ts';
import { Ids } from '../protocol/ids.ts';
import type { Backends } from './backends.ts';
import type { Cleanup } from './cleanup.ts';

/** How long a stopping node gives waiting requests to get their outcomes, and then slow clients to finish. */
const WAITS_GRACE_MS = 1000;
const REQUESTS_GRACE_MS = 4000;

export interface NodeOptions {
  app: App;
  backends: Backends;
  roles: readonly NodeRole[];
  groups: readonly RouteGroup[];
  secrets: readonly string[];
  clock: Clock;
  /** For the test kit, where time passes only when the test says so. */
  elapsed?: () => number;
  telemetry: Telemetry;
  /** Stopping the node is running this. */
  cleanup: Cleanup;
  onFatal(error: Error): void;
}

export interface Node {
  /** Not listening yet. */
  server: FastifyInstance;
  processor: Processor | undefined;
  projections: Projections | undefined;
  ingress: Ingress | undefined;
}

interface NodeParts {
  health: Health;
  versions: VersionWatch;
  tokens: Tokens;
  backlogs: BacklogWatch;
  roster: Roster;
  samples: ActivitySample[];
}

/** Ready means able to do some of its work: an ingress with only the log still takes writes. */
function whyNotReady({ roles, groups, backends }: NodeOptions, health: Health): string | undefined {
  const { isDatabaseUp } = health;
  const refusal = backends.writes?.refusal;
  if (refusal && (backends.log.identity === 'table' || !roles.includes('ingress'))) {
    return 'The database takes no writes. Its disk may be full.';
  }
  const isLogUp = backends.log.identity === 'table' ? isDatabaseUp : health.isLogUp;
  const isReady = roles.includes('ingress')
    ? (groups.includes('writes') && isLogUp) || (groups.some((group) => group !== 'writes') && isDatabaseUp)
    : isDatabaseUp && (isLogUp || !roles.includes('processor'));
  return isReady ? undefined : `The ${isDatabaseUp ? 'log' : 'database'} cannot be reached.`;
}

function startWorkRoles({ app, backends, roles, clock, telemetry, cleanup, onFatal }: NodeOptions) {
  const { db, log, startActorWorker, startProjectionWorker } = backends;
  const common = { bus: backends.shared.bus, telemetry };
  const within = (count: number) => Math.min(count, backends.maxWorkers ?? count);
  const names = [...app.projections.keys()];
  const projections = roles.includes('projections')
    ? startProjections({ ...common, names, startProjectionWorker, workerCount: within(app.config.projectionWorkers) })
    : undefined;
  cleanup.add(() => projections?.stop());
  const processor = roles.includes('processor')
    ? startProcessor({
        ...common,
        db,
        log,
        clock,
        startActorWorker,
        onFatal,
        config: app.config,
        workerCount: within(app.config.processorWorkers),
      })
    : undefined;
  cleanup.add(() => processor?.stop());
  if (processor && app.consumers.size + app.config.sinks.length > 0) {
    const owned = () => processor.workers().flatMap(({ partitions }) => partitions);
    cleanup.add(startStreams({ ...common, owned, startStreamWorker: backends.startStreamWorker }));
  }
  return { processor, projections };
}

async function serveApp(
  server: FastifyInstance,
  { health, versions, tokens, backlogs, roster, samples }: NodeParts,
  options: NodeOptions,
) {
  const { app, backends, groups, clock, telemetry, cleanup } = options;
  const { bus, cache, redis } = backends.shared;
  const db = guardDatabase(versions.guard(backends.db));
  const watch = new ChannelWatch(db, bus, telemetry.logger);
  cleanup.add(() => watch.stop());
  const maxBytes = app.config.pageCacheMegabytes * 2 ** 20;
  const replica = backends.pagesDb && new ReplicaPages(db, versions.guard(backends.pagesDb), telemetry.logger);
  const views = new ViewCache({ sql: db, replica, shared: cache, watch, clock, maxBytes, ...telemetry });
  cleanup.add(() => views.stop());
  const ingress = await startIngress(server, {
    ...app,
    ...{ db, bus, redis, clock, groups, health, tokens, watch, telemetry },
    routes: [...app.routes, ...adminRoutes({ app, backlogs, roster, samples }), ...userRoutes(app)],
    adminDb: guardDatabase(versions.guard(backends.adminDb ?? backends.db)),
    elapsed: options.elapsed ?? (() => performance.now()),
    log: backends.log,
    ids: new Ids(backends.installation.idKey),
    views,
  });
  cleanup.add(() => ingress.stop());
  if (groups.includes('reads')) serveWidgets(server);
  if (groups.includes('admin')) serveConsole(server, app);
  if (groups.includes('admin')) serveExport(server, backends, tokens, telemetry.logger);
  for (const feature of app.features) {
    const stop = await feature.start?.(ingress.node);
    if (stop) cleanup.add(stop);
  }
  return ingress;
}

export async function startNode(options: NodeOptions): Promise<Node> {
  const { app, backends, roles, secrets, clock, telemetry, cleanup } = options;
  const { logger, metrics } = telemetry;
  const backlogs = new BacklogWatch(backends.log, clock);
  const health = new Health(backlogs.watchedLog, backends.db, app.projections, logger);
  cleanup.add(() => health.stop());
  const isAlone = backends.log.identity === 'table';
  const versions = new VersionWatch({
    ...{ db: backends.db, isAlone, logger },
    projections: [...app.projections.values()],
    runsProjections: roles.includes('projections'),
  });
  cleanup.add(() => versions.stop());
  await versions.start();
  // In a rolling deploy, traffic stays with the nodes that can still read the tables.
  const whyNotFit = () =>
    isAlone ? undefined : versions.building && `The projection "${versions.building}" is being built.`;
  const { processor, projections } = startWorkRoles(options);
  if (processor) cleanup.add(startEraser(options, processor));
  const roster = new Roster(backends.shared.bus, roles, processor);
  cleanup.add(() => roster.stop());
  const activity = watchActivity(backends.shared.bus, metrics, backlogs, clock);
  cleanup.add(() => activity.stop());
  const server = await createServer({
    ...app.config,
    logger,
    whyNotReady: () => whyNotReady(options, health) ?? whyNotFit(),
  });
  const tokens = new Tokens(secrets, app.config.jwks, clock, logger);
  serveMetrics(server, { app, backends, backlogs, tokens, secrets, clock, metrics });
  // Only now, so that probes and scrapes do not count towards availability.
  measureRoutes(server, metrics);
  const parts = { health, versions, tokens, backlogs, roster, samples: activity.samples };
  const ingress = roles.includes('ingress') ? await serveApp(server, parts, options) : undefined;
  await Promise.all([server.ready(), backends.workersReady()]);

  cleanup.add(async () => {
    const timers = [
      setTimeout(() => ingress?.endWaits(), WAITS_GRACE_MS),
      setTimeout(() => server.server.closeAllConnections(), REQUESTS_GRACE_MS),
      setInterval(() => server.server.closeIdleConnections(), 100),
    ];
    await server.close();
    for (const timer of timers) clearTimeout(timer);
  });
  return { server, processor, projections, ingress };
}
