import type { FastifyInstance } from 'fastify';
import type { ActorType } from '../api/actor-type.ts';
import type { ChannelRule, Check, Route } from '../api/define-route.ts';
import type { NodeServices } from '../api/node-services.ts';
import type { Log } from '../platform/log/log.ts';
import type { EngineConfig } from '../platform/settings/engine-config.ts';
import type { RouteGroup } from '../platform/settings/environment.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { problem } from '../protocol/errors.ts';
import { type Ids, newEnvelopeId } from '../protocol/ids.ts';
import { appendMark } from '../store/marks.ts';
import { Admission } from './admission/admission.ts';
import type { Health } from './admission/health.ts';
import { actorRoutes, closedMessageRoute, outcomeRoute } from './engine-routes.ts';
import { mountRoute } from './http/mount-route.ts';
import type { Tokens } from './http/tokens.ts';
import type { ChannelWatch } from './reads/channel-watch.ts';
import { entryReader } from './reads/entry-reader.ts';
import { serveSockets } from './sockets/sockets.ts';
import { checkIdempotencyKey } from './writes/accept.ts';
import { Appender } from './writes/appender.ts';
import { mountBatch } from './writes/batch.ts';
import { outcomeFinder } from './writes/find-outcome.ts';
import { OutcomeWaits } from './writes/outcome-waits.ts';

export interface IngressServices
  extends Pick<NodeServices, 'db' | 'adminDb' | 'views' | 'bus' | 'redis' | 'clock' | 'elapsed'> {
  config: EngineConfig;
  groups: readonly RouteGroup[];
  actors: ReadonlyMap<string, ActorType>;
  routes: readonly Route[];
  checks: readonly Check[];
  channels: ReadonlyMap<string, ChannelRule>;
  log: Log;
  ids: Ids;
  tokens: Tokens;
  health: Health;
  watch: ChannelWatch;
  telemetry: Telemetry;
}

export interface Ingress {
  node: NodeServices;
  /** Lets the requests that wait for an outcome answer 202. */
  endWaits(): void;
  stop(): Promise<void>;
}

/** Adds the chosen groups of routes to the server. */
export async function startIngress(server: FastifyInstance, services: IngressServices): Promise<Ingress> {
  const { db, views, bus, redis, clock, config, groups, actors, ids, tokens, health, watch, telemetry } = services;
  const { logger, metrics, tracing } = telemetry;
  const admission = new Admission(health, config);
  const appender = new Appender(services.log, health, telemetry);
  const waits = new OutcomeWaits(db, bus, logger);
  const node: NodeServices = {
    ...{ db, views, bus, redis, clock, ids, logger },
    adminDb: services.adminDb,
    elapsed: services.elapsed,
    read: entryReader(db),
    async submit(event, caller, options) {
      const key = checkIdempotencyKey(options?.idempotencyKey, 'idempotencyKey');
      const partition = admission.admit(event);
      const callerId = caller?.id ?? '';
      const id = key
        ? ids.keyedEnvelopeId(callerId, key, JSON.stringify([event.actor.name, event.key, event.message]))
        : newEnvelopeId(clock());
      await appender.append(event, partition, { id, acceptedAt: clock(), caller });
      return ids.eventId(id, partition, callerId);
    },
    async mark() {
      const mark = { id: newEnvelopeId(clock()), acceptedAt: clock() };
      await appendMark(services.log, mark).catch(() =>
        Promise.reject(problem('unavailable', 'The log cannot be reached.')),
      );
      return mark;
    },
    signToken: (claims, lifetimeSeconds) => tokens.sign(claims, lifetimeSeconds),
    pressure: () => admission.pressure,
    sheds: (work) => admission.sheds(work),
    measure: (metric, labels = {}, value = 1) => metrics.measure(metric.name, labels, value),
  };

  // Each group has writes or their readers, so all serve outcomes.
  const routes = [...services.routes, ...actorRoutes(actors.values()), closedMessageRoute(actors)]
    .filter(({ group }) => groups.includes(group))
    .concat(outcomeRoute(outcomeFinder(db, services.log), ids));
  const serving = { admission, appender, waits, ids, tokens, node, tracing, checks: services.checks };
  for (const route of routes) mountRoute(server, route, serving);
  if (groups.includes('writes')) mountBatch(server, routes, serving);
  if (groups.includes('reads')) {
    // In a scope of its own, so that the plugin's hooks cost the other routes nothing.
    await server.register((scope) =>
      serveSockets(scope, { sql: db, rules: services.channels, watch, telemetry, node, tokens, ids, config }),
    );
  }
  return { node, endWaits: () => waits.endAll(), stop: () => waits.stop() };
}
