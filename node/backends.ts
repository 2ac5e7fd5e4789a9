// Opens the outside world that the environment names: database, log, shared tier and workers.

import type { App } from '../api/app.ts';
import type { Stores } from '../operations/services.ts';
import type { Clock } from '../platform/clock.ts';
import { type ConnectionBudget, shareConnections } from '../platform/database/connection-budget.ts';
import type { Database } from '../platform/database/database.ts';
import { DatabaseClock } from '../platform/database/database-clock.ts';
import { embeddedClient } from '../platform/database/embedded/client.ts';
import { startEmbedded } from '../platform/database/embedded/embedded.ts';
import { explainIfOutage } from '../platform/database/failures.ts';
import {
  checkMayCreateSchemas,
  checkPostgres,
  loadConnectionLimit,
  openPostgres,
} from '../platform/database/postgres.ts';
import { holdSingleNodeLock } from '../platform/database/single-node-lock.ts';
import type { Log } from '../platform/log/log.ts';
import { openLocalTier } from '../platform/redis/local-tier.ts';
import type { Environment } from '../platform/settings/environment.ts';
import { StartupError } from '../platform/startup-error.ts';
import { EMBEDDED_POOL_SIZE, meterPool } from '../platform/telemetry/pool-meter.ts';
import type { Telemetry } from '../platform/telemetry/telemetry.ts';
import { PinnedWorker } from '../platform/workers/pinned-worker.ts';
import type { StartWorker } from '../platform/workers/worker.ts';
import type { ActorWorkerInput, ActorWorkerResult } from '../processor/actor-worker.ts';
import type { StartStreamWorker } from '../processor/streams/streams.ts';
import type { ProjectionWorkerInput, ProjectionWorkerResult } from '../projections/projection-worker.ts';
import { ensureLiveCopies } from '../store/copies.ts';
import { claimInstallation, type Installation } from '../store/installation.ts';
import { openTableLog } from '../store/log/table-log.ts';
import { engineMigrations, migrate } from '../store/migrate.ts';
import { WriteWatch } from '../store/write-watch.ts';
import type { Cleanup } from './cleanup.ts';
import type { WorkerSetup } from './worker-entry.ts';

export interface Backends extends Stores {
  clock: Clock;
  /** Without it, admin queries use `db`. */
  adminDb?: Database;
  /** A read replica. */
  pagesDb?: Database;
  installation: Installation;
  /** Only on a node that writes to the database. */
  writes?: Pick<WriteWatch, 'refusal'>;
  /** The most workers of each role that the database's connections allow. */
  maxWorkers?: number;
  startActorWorker: StartWorker<ActorWorkerInput, ActorWorkerResult>;
  startProjectionWorker: StartWorker<ProjectionWorkerInput, ProjectionWorkerResult>;
  startStreamWorker: StartStreamWorker;
  /** Resolves once the workers started so far have loaded the app. Only then does the node take Kafka's partitions. */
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

/** Refuses a server that cannot be used, and gives the most connections that this node may open to it. */
async function inspectPostgres(url: string, { environment, telemetry }: StoreOpening, onlyReads: boolean) {
  const db = openPostgres(url, { logger: telemetry.logger, poolSize: 1, mayBeStandby: onlyReads });
  try {
    await checkPostgres(db);
    if (!onlyReads) await checkMayCreateSchemas(db);
    return environment.databaseConnections ?? (await loadConnectionLimit(db));
  } finally {
    await db.close();
  }
}

export async function openDatabase(opening: StoreOpening, { onlyReads = false, workerCounts = [] as number[] } = {}) {
  const { environment, telemetry, cleanup, onFatal } = opening;
  const { databaseUrl, dataDir, kafka } = environment;
  const { logger, metrics } = telemetry;
  if (!databaseUrl) {
    const embedded = await startEmbedded(dataDir, logger, onFatal);
    cleanup.add(() => embedded.close());
    const db = meterPool(embeddedClient(embedded.connect()), EMBEDDED_POOL_SIZE, metrics.pools.add('main'));
    cleanup.add(() => db.close());
    return { db, forWorker: (): WorkerSetup['database'] => embedded.connect() };
  }
  const budget = shareConnections(await inspectPostgres(databaseUrl, opening, onlyReads), workerCounts);
  const options = { logger, poolSize: budget.main, mayBeStandby: onlyReads };
  const db = meterPool(openPostgres(databaseUrl, options), budget.main, metrics.pools.add('main'));
  cleanup.add(() => db.close());
  if (!kafka && !onlyReads) {
    const lock = await holdSingleNodeLock(databaseUrl, onFatal);
    cleanup.add(() => lock.release());
  }
  return { db, budget, forWorker: () => ({ url: databaseUrl, poolSize: budget.worker }) };
}

/** The read-only pools of an ingress. */
async function openReaders({ environment, telemetry, cleanup }: Opening, budget: ConnectionBudget | undefined) {
  const { databaseUrl, replicaUrl, roles } = environment;
  if (!databaseUrl || !budget || !roles.includes('ingress')) return {};
  const { logger, metrics } = telemetry;
  const variable = replicaUrl ? 'DATABASE_REPLICA_URL' : 'DATABASE_URL';
  const session = { statementTimeoutMs: 5000, isReadOnly: true, mayBeStandby: replicaUrl !== undefined };
  const openPool = (name: string, poolSize: number) => {
    const pool = openPostgres(replicaUrl ?? databaseUrl, { logger, variable, poolSize, ...session });
    cleanup.add(() => pool.close());
    return meterPool(pool, poolSize, metrics.pools.add(name));
  };
  const adminDb = openPool('admin', budget.admin);
  if (!replicaUrl) return { adminDb };
  await checkPostgres(adminDb, variable);
  return { adminDb, pagesDb: openPool('pages', budget.main) };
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

/** Undefined on a node that runs no consumer or sink. */
function findStreamBrokers({ consumers, config }: App, { roles, kafka, streamBrokers }: Environment) {
  const streams = [...consumers.values(), ...config.sinks];
  if (!streams[0] || !roles.includes('processor')) return undefined;
  const brokers = streamBrokers ?? kafka;
  if (!brokers) {
    throw new StartupError(
      `"${streams[0].name}" needs the Kafka topic ${streams[0].topic}, and this node has no brokers.`,
      'Set STREAMS_KAFKA_BROKERS, for example to localhost:9092.',
    );
  }
  const onLog = streams.find(({ topic }) => topic === kafka?.topic && !streamBrokers);
  if (onLog)
    throw new StartupError(`"${onLog.name}" names ${onLog.topic}, which is Hubbub's own log.`, 'Use another topic.');
  return brokers;
}

export function openBackends(opening: Opening): Promise<Backends> {
  return open(opening).catch((error) => Promise.reject(explainIfOutage(error)));
}

async function open(opening: Opening): Promise<Backends> {
  const { app, environment, configPath, telemetry, cleanup } = opening;
  const { redisUrl, logLevel, roles } = environment;
  const { config } = app;
  const { logger } = telemetry;
  const redisTier = redisUrl ? await import('../platform/redis/redis-tier.ts') : undefined;
  // Before the migrations, so that a start which is refused has changed nothing.
  if (redisUrl) await redisTier?.checkRedis(redisUrl, logger);
  const streamBrokers = findStreamBrokers(app, environment);
  const workerCounts = [
    ...(streamBrokers ? [1] : []),
    ...(roles.includes('processor') ? [config.processorWorkers] : []),
    ...(roles.includes('projections') ? [config.projectionWorkers] : []),
  ];
  const { db, budget, forWorker } = await openDatabase(opening, { workerCounts });
  const maxWorkers = budget?.maxWorkers;
  if (maxWorkers === 0) {
    throw new StartupError('Consumers and sinks need one more connection to Postgres.', 'Raise DATABASE_CONNECTIONS.');
  }
  if (maxWorkers && Math.max(...workerCounts) > maxWorkers) {
    logger.warn({ maxWorkers }, 'Running fewer workers in each role, to stay within the connections to Postgres');
  }
  const readers = await openReaders(opening, budget);
  const { log, installation } = await prepareDatabase(db, app, () => openLog(opening, db, config.partitions));
  const writes =
    workerCounts.length > 0 ? new WriteWatch(db, () => telemetry.metrics.pools.refusedWriteCount, logger) : undefined;
  cleanup.add(() => writes?.stop());

  const time = new DatabaseClock(db, logger);
  await time.read();
  const reading = time.keepReading();
  cleanup.add(() => reading.stop());

  const redis = redisUrl ? { url: redisUrl, prefix: `hubbub:${installation.id}:` } : undefined;
  const shared =
    redis && redisTier ? await redisTier.openRedisTier(redis.url, redis.prefix, logger) : openLocalTier(logger);
  cleanup.add(() => shared.close());

  const workers: { ready(): Promise<unknown> }[] = [];
  const inWorker =
    <Input, Result>(role: WorkerSetup['role']): StartWorker<Input, Result> =>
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
          const setup = {
            role,
            configPath,
            logLevel,
            database,
            ...memory,
            redis,
            streamBrokers,
            idKey: installation.idKey,
          };
          return { setup, ports: 'url' in database ? [] : [database] };
        },
      });
      workers.push(worker);
      return worker;
    };

  let noteReady = () => {};
  const mayJoin = new Promise<void>((resolve) => {
    noteReady = resolve;
  });
  return {
    log: { ...log, consume: (consumer) => log.consume(consumer, { presence: shared.bus, mayJoin }) },
    ...{ db, ...readers, shared, installation, writes, maxWorkers },
    clock: time.now,
    startActorWorker: inWorker('processor'),
    startProjectionWorker: inWorker('projections'),
    startStreamWorker: inWorker('streams'),
    workersReady: () => Promise.all(workers.map((worker) => worker.ready())).then(noteReady),
  };
}
