// Builds the two kinds of stepper from an app, in a worker or in the test kit's own thread.

import type { App } from '../api/app.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { SharedCache } from '../platform/shared/shared-tier.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { StepperHost } from '../platform/workers/worker.ts';
import { Shard } from '../processor/actor-worker.ts';
import { type EffectTable, effectTable } from '../processor/effects/effect-runner.ts';
import { withErasure } from '../processor/turns/erasure-messages.ts';
import { Projector } from '../projections/projection-worker.ts';
import type { Ids } from '../protocol/ids.ts';

interface Common {
  db: Database;
  clock: Clock;
  logger: Logger;
}

export async function createShard(
  { config, actors, features, userData }: App,
  services: Common & { ids: Ids; effects?: EffectTable },
  host: StepperHost,
): Promise<Shard> {
  for (const feature of features) await feature.startWorker?.(services);
  const effects = services.effects ?? effectTable(actors.values(), config.webhooks);
  return new Shard({ ...services, config, actors: withErasure(actors.values(), userData), effects }, host);
}

export function createProjector(
  { config, projections }: App,
  services: Common & { cache: SharedCache },
  host: StepperHost,
): Projector {
  return new Projector({ ...services, projections, channelHistory: config.channelHistory }, host);
}
