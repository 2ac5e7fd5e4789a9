// Opens the outside world that the environment names: database, log, shared tier and workers.

import type { MessagePort } from 'node:worker_threads';
import type { Redis } from 'ioredis';
import type { App } from '../api/app.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import { DatabaseClock } from '../platform/database/database-clock.ts';
import { embeddedClient } from '../platform/database/embedded/client.ts';
import { startEmbedded } from '../platform/database/embedded/embedded.ts';
import { checkPostgres, openPostgres } from '../platform/database/postgres.ts';
import { holdSingleNodeLock } from '../platform/database/single-node-lock.ts';
import type { Log } from '../platform/log/log.ts';
import type { Environment } from '../platform/settings/environment.ts';
import { openLocalTier } from '../platform/shared/local-tier.ts';
import type { SharedTier } from '../platform/shared/shared-tier.ts';
import { EMBEDDED_POOL_SIZE, meterPool } from '../platform/telemetry/pool-meter.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { PinnedWorker } from '../platform/workers/pinned-worker.ts';
import type { StartStepper } from '../platform/workers/worker.ts';
import type { ShardInput, ShardResult } from '../processor/actor-worker.ts';
import { ensureLiveCopies } from '../projections/copies.ts';
import type { ProjectorInput, ProjectorResult } from '../projections/projection-worker.ts';
import { claimInstallation, type Installation } from '../store/installation.ts';
import { openTableLog } from '../store/log/table-log.ts';
import { engineMigrations, migrate } from '../store/migrate.ts';
import type { Cleanup } from './cleanup.ts';
import type { WorkerSetup } from './worker-entry.ts';

const MAIN_POOL_SIZE = 16;
const ADMIN_POOL_SIZE = 4;

export interface Backends {
  db: Database;
  clock: Clock;
  /** Without it, admin queries use `db`. */
  adminDb?: Database;
  log: Log;
  shared: SharedTier & { redis?: Redis };
  installation: Installation;
  startShard: StartStepper<ShardInput, ShardResult>;
  startProjector: StartStepper<ProjectorInput, ProjectorResult>;
  /** Resolves once the workers started so far have loaded the app. */
  workersReady(): Promise<unknown>;
}

export interface Opening {
  app: App;
  environment: Environment;
  configPath: string | undefined;
  telemetry: Telemetry;
  cleanup: Cleanup;
  onFatal(error: Error): void;
}

export type StoreOpening = Omit<Opening, 'app' | 'configPath'>;

export async function openDatabase(
  { environment, telemetry: { logger, metrics }, cleanup, onFatal }: StoreOpening,
  { onlyReads = false } = {},
) {
  const { databaseUrl, dataDir, kafka } = environment;
  if (!databaseUrl) {
    const embedded = await startEmbedded(dataDir, logger, onFatal);
    cleanup.add(() => embedded.close());
    const db = meterPool(embeddedClient(embedded.connect()), EMBEDDED_POOL_SIZE, metrics.pools.add('main'));
    cleanup.add(() => db.close());
    return { db, forWorker: (): string | MessagePort => embedded.connect() };
  }
  const db = meterPool(
    openPostgres(databaseUrl, { logger, poolSize: MAIN_POOL_SIZE }),
    MAIN_POOL_SIZE,
    metrics.pools.add('main'),
  );
  cleanup.add(() => db.close());
  await checkPostgres(db);
  if (!kafka && !onlyReads) {
    const lock = await holdSingleNodeLock(databaseUrl, onFatal);
    cleanup.add(() => lock.release());
  }
  return { db, forWorker: () => databaseUrl };
}

async function openAdminDatabase({ environment, telemetry: { logger, metrics }, cleanup }: Opening) {
  const { databaseUrl, replicaUrl, roles } = environment;
  if (!databaseUrl || !roles.includes('ingress')) return undefined;
  const variable = replicaUrl ? 'DATABASE_REPLICA_URL' : 'DATABASE_URL';
  const options = { logger, variable, poolSize: ADMIN_POOL_SIZE, statementTimeoutMs: 5000, isReadOnly: true };
  const db = meterPool(openPostgres(replicaUrl ?? databaseUrl, options), ADMIN_POOL_SIZE, metrics.pools.add('admin'));
  cleanup.add(() => db.close());
  if (replicaUrl) await checkPostgres(db, variable);
  return db;
}

export async function openLog(
  { environment: { kafka }, telemetry, cleanup }: StoreOpening,
  db: Database,
  partitionCount: number,
): Promise<Log> {
  const log = kafka
    ? await (await import('../platform/log/kafka/kafka-log.ts')).openKafkaLog(
        { ...kafka, partitionCount },
        telemetry.logger,
      )
    : await openTableLog(db, partitionCount, telemetry.logger);
  cleanup.add(() => log.close());
  return log;
}

/** Brings the database up to this release and this app, and ties it to the log. */
export async function prepareDatabase(db: Database, app: App, openLog: () => Promise<Log>) {
  await migrate(db, [engineMigrations, ...app.migrations]);
  const log = await openLog();
  const installation = await claimInstallation(db, log.partitionCount, log.identity);
  await ensureLiveCopies(db, [...app.projections.values()]);
  return { log, installation };
}

export async function openBackends(opening: Opening): Promise<Backends> {
  const { app, environment, configPath, telemetry, cleanup } = opening;
  const { redisUrl, logLevel } = environment;
  const { config } = app;
  const { logger } = telemetry;
  const { db, forWorker } = await openDatabase(opening);
  const adminDb = await openAdminDatabase(opening);
  const { log, installation } = await prepareDatabase(db, app, () => openLog(opening, db, config.partitions));

  const time = new DatabaseClock(db, logger);
  await time.read();
  const reading = time.keepReading();
  cleanup.add(() => reading.stop());

  const redis = redisUrl ? { url: redisUrl, prefix: `hubbub:${installation.id}:` } : undefined;
  const shared = redis
    ? await (await import('../platform/shared/redis-tier.ts')).openRedisTier(redis.url, redis.prefix, logger)
    : openLocalTier(logger);
  cleanup.add(() => shared.close());

  const workers: { ready(): Promise<unknown> }[] = [];
  const inWorker =
    <Input, Result>(role: WorkerSetup['role']): StartStepper<Input, Result> =>
    (name, wake) => {
      const poolMemory = telemetry.metrics.pools.add(name);
      const worker = new PinnedWorker<WorkerSetup, Input, Result>({
        name,
        wake,
        telemetry,
        entry: new URL('./worker-entry.js', import.meta.url),
        // A projection's turn is a whole batch.
        turnTimeoutMs: config.handlerTimeoutMs * (role === 'projections' ? 2 : 1),
        heapMegabytes: config.workerHeapMegabytes,
        setup() {
          const database = forWorker();
          const memory = { poolMemory, clockMemory: time.memory };
          const setup = { role, configPath, logLevel, database, ...memory, redis, idKey: installation.idKey };
          return { setup, ports: typeof database === 'string' ? [] : [database] };
        },
      });
      workers.push(worker);
      return worker;
    };

  return {
    ...{ db, adminDb, log, shared, installation },
    clock: time.now,
    startShard: inWorker('processor'),
    startProjector: inWorker('projections'),
    workersReady: () => Promise.all(workers.map((worker) => worker.ready())),
  };
}
