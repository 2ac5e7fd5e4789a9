// The entry of every Piscina worker.

import type { MessagePort } from 'node:worker_threads';
import { clockIn } from '../platform/database/database-clock.ts';
import { embeddedClient } from '../platform/database/embedded/client.ts';
import { explainIfOutage } from '../platform/database/failures.ts';
import { openPostgres } from '../platform/database/postgres.ts';
import { toError } from '../platform/errors.ts';
import type { BrokerSettings } from '../platform/log/kafka/kafka-settings.ts';
import { noSharedCache } from '../platform/redis/local-tier.ts';
import { createLogger } from '../platform/telemetry/logger.ts';
import { EMBEDDED_POOL_SIZE, meterPool } from '../platform/telemetry/pool-meter.ts';
import type { TaskReply, WorkerStart } from '../platform/workers/pinned-worker.ts';
import { TurnMarker } from '../platform/workers/turn-marker.ts';
import type { StepWorker } from '../platform/workers/worker.ts';
import { StreamWorker } from '../processor/streams/stream-worker.ts';
import { Ids } from '../protocol/ids.ts';
import { loadApp } from './load-app.ts';
import { createActorWorker, createProjectionWorker } from './workers.ts';

const BEAT_EVERY_MS = 500;
/** The longest that a slow projection delays the others of its worker. */
const PROJECTION_PATIENCE_MS = 100;

export interface WorkerSetup {
  role: 'processor' | 'projections' | 'streams';
  configPath: string | undefined;
  logLevel: string;
  /** Postgres, or a port to the embedded database. */
  database: { url: string; poolSize: number } | MessagePort;
  poolMemory: SharedArrayBuffer;
  clockMemory: SharedArrayBuffer;
  redis: { url: string; prefix: string } | undefined;
  streamBrokers: BrokerSettings | undefined;
  idKey: string;
}

let worker: StepWorker<never, unknown> | undefined;

async function reply<Result>(task: () => Promise<Result>): Promise<TaskReply<Result>> {
  try {
    return { result: await task() };
  } catch (thrown) {
    const { name, message, stack } = toError(worker ? thrown : explainIfOutage(thrown));
    return { error: { name, message, stack } };
  }
}

export function start({ setup, markerMemory, wakePort }: WorkerStart<WorkerSetup>) {
  return reply(async () => {
    const { role, database, redis } = setup;
    const logger = createLogger(setup.logLevel);
    const app = await loadApp(setup.configPath);
    // An effect's stray error is no reason to abort its neighbours' calls.
    for (const event of ['unhandledRejection', 'uncaughtException']) {
      process.on(event, (error) => logger.error({ err: error }, `${event} in a worker`));
    }
    const db =
      'url' in database
        ? meterPool(
            openPostgres(database.url, { logger, poolSize: database.poolSize }),
            database.poolSize,
            setup.poolMemory,
          )
        : meterPool(embeddedClient(database), EMBEDDED_POOL_SIZE, setup.poolMemory);
    const services = { db, logger, clock: clockIn(setup.clockMemory) };
    const host = { marker: new TurnMarker(markerMemory), wake: () => wakePort.postMessage(null) };
    setInterval(() => host.marker.beat(), BEAT_EVERY_MS).unref();
    if (role === 'processor') {
      // Node loads fetch on first use, which an effect's turn should not be charged for.
      await fetch('data:,');
      worker = await createActorWorker(app, { ...services, ids: new Ids(setup.idKey) }, host);
    } else if (role === 'streams') {
      const { kafkaBrokers } = await import('../platform/log/kafka/other-topics.ts');
      const brokers = kafkaBrokers(setup.streamBrokers as BrokerSettings);
      worker = await new StreamWorker(app, { ...services, brokers }, host).start();
    } else {
      const cache = redis
        ? (await import('../platform/redis/redis-tier.ts')).openRedisCache(redis.url, redis.prefix, logger)
        : noSharedCache;
      worker = createProjectionWorker(app, { ...services, cache }, host).withPatience(PROJECTION_PATIENCE_MS);
    }
  });
}

export function step(input: never) {
  return reply(async () => {
    if (!worker) throw new Error('The worker was replaced and has not been started.');
    return worker.step(input);
  });
}
