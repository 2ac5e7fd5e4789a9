// Builds the two kinds of worker from an app, in a worker or in the test kit's own thread.

import type { App } from '../api/app.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { SharedCache } from '../platform/redis/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { WorkerHost } from '../platform/workers/worker.ts';
import { ActorWorker } from '../processor/actor-worker.ts';
import { type EffectTable, effectTable } from '../processor/effects/effect-runner.ts';
import { withErasure } from '../processor/turns/erasure-messages.ts';
import { ProjectionWorker } from '../projections/projection-worker.ts';
import type { Ids } from '../protocol/ids.ts';

interface Common {
  db: Database;
  clock: Clock;
  logger: Logger;
}

export async function createActorWorker(
  { config, actors, features, userData, consumers }: App,
  services: Common & { ids: Ids; effects?: EffectTable },
  host: WorkerHost,
): Promise<ActorWorker> {
  for (const feature of features) await feature.startWorker?.(services);
  const effects = services.effects ?? effectTable(actors.values(), config.webhooks);
  const known = { config, actors: withErasure(actors.values(), userData), effects, consumers: [...consumers.keys()] };
  return new ActorWorker({ ...services, ...known }, host);
}

export function createProjectionWorker(
  { config, projections }: App,
  services: Common & { cache: SharedCache },
  host: WorkerHost,
): ProjectionWorker {
  return new ProjectionWorker({ ...services, projections, channelHistory: config.channelHistory }, host);
}
