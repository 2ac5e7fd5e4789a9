// One life of the engine, from its start to its crash, on this thread.

import { EventEmitter } from 'node:events';
import type { App } from '../api/app.ts';
import type { NodeServices } from '../api/node-services.ts';
import { Health } from '../ingress/admission/health.ts';
import { Appender } from '../ingress/writes/appender.ts';
import { prepareDatabase } from '../node/backends.ts';
import { Cleanup } from '../node/cleanup.ts';
import { type Node, startNode } from '../node/node.ts';
import { createActorWorker, createProjectionWorker } from '../node/workers.ts';
import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import { toError } from '../platform/errors.ts';
import { openLocalTier } from '../platform/redis/local-tier.ts';
import { createLogger } from '../platform/telemetry/logger.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import { noTracing } from '../platform/telemetry/spans.ts';
import { TurnMarker } from '../platform/workers/turn-marker.ts';
import type { StartWorker, StepWorker, WorkerHost } from '../platform/workers/worker.ts';
import { type EffectTable, effectTable } from '../processor/effects/effect-runner.ts';
import { StreamWorker } from '../processor/streams/stream-worker.ts';
import { Ids } from '../protocol/ids.ts';
import type { Frame } from '../store/channels.ts';
import { framesIn } from '../store/hints.ts';
import { openTableLog } from '../store/log/table-log.ts';
import { connectUntil } from './database.ts';
import type { Stubs } from './stubs.ts';
import type { MemoryTopics } from './topics.ts';

/** What outlives a crash. */
export interface World {
  db: Database;
  clock: Clock;
  stubs: Stubs;
  topics: MemoryTopics;
  secret: string;
  logLevel: string;
  onFrames(frames: Frame[]): void;
}

/** The steps of the processor and the projections, for the kit to wait on. It emits `step` as each one ends. */
export class Steps extends EventEmitter {
  readonly running = new Set<Promise<unknown>>();
  readonly starts: Promise<unknown>[] = [];
  /** By worker, once it has ended a step: the error of its last one. */
  readonly lastErrors = new Map<string, Error | undefined>();

  inThread<Input, Result>(
    create: (host: WorkerHost) => Promise<StepWorker<Input, Result>>,
  ): StartWorker<Input, Result> {
    return (name, wake) => {
      const created = create({ marker: new TurnMarker(), wake });
      // `workersReady` reports a failure.
      created.catch(() => {});
      this.starts.push(created);
      return {
        step: (input) => {
          const step = created.then((worker) => worker.step(input));
          const ended = step
            .then(() => undefined, toError)
            .then((error) => {
              this.lastErrors.set(name, error);
              this.running.delete(ended);
              this.emit('step');
            });
          this.running.add(ended);
          return step;
        },
        close: async () => (await created).close(),
      };
    };
  }
}

export interface Engine extends Node {
  app: App;
  effects: EffectTable;
  services: NodeServices;
  appender: Appender;
  metrics: Metrics;
  steps: Steps;
  /** Aborts when the engine has crashed. */
  signal: AbortSignal;
  crash(): Promise<void>;
}

export async function startEngine(assembled: App, world: World): Promise<Engine> {
  const { clock } = world;
  const life = new AbortController();
  const logger = createLogger(world.logLevel);
  const cleanup = new Cleanup(logger);
  const db = connectUntil(world.db, life.signal);
  cleanup.add(() => db.close());
  async function crash() {
    logger.level = 'silent';
    life.abort(new Error('The engine crashed or was closed.'));
    await cleanup.run();
  }

  const started: NodeServices[] = [];
  const app: App = {
    ...assembled,
    config: { ...assembled.config, processorWorkers: 1, projectionWorkers: 1 },
    features: [...assembled.features, { name: 'test-kit', start: (node) => void started.push(node) }],
  };
  try {
    const { log, installation } = await prepareDatabase(db, app, async () => {
      const opened = await openTableLog(db, app.config.partitions, logger);
      cleanup.add(() => opened.close());
      return opened;
    });
    const shared = openLocalTier(logger);
    const publishParcel = shared.bus.publishParcel.bind(shared.bus);
    shared.bus.publishParcel = (parcel) => {
      world.onFrames(framesIn(parcel));
      publishParcel(parcel);
    };
    const effects = world.stubs.intercept(effectTable(app.actors.values(), app.config.webhooks), life.signal);
    const telemetry = { logger, tracing: noTracing, metrics: new Metrics(app.metrics) };
    const common = { db, clock, logger };
    const ids = new Ids(installation.idKey);
    const steps = new Steps();
    const node = await startNode({
      ...{ app, clock, telemetry, cleanup },
      elapsed: clock,
      backends: {
        ...{ db, clock, log, shared, installation },
        startActorWorker: steps.inThread((host) => createActorWorker(app, { ...common, ids, effects }, host)),
        startProjectionWorker: steps.inThread(async (host) =>
          createProjectionWorker(app, { ...common, cache: shared.cache }, host),
        ),
        startStreamWorker: steps.inThread((host) =>
          new StreamWorker(app, { ...common, brokers: world.topics }, host).start(),
        ),
        workersReady: () => Promise.all(steps.starts),
      },
      roles: ['ingress', 'processor', 'projections'],
      groups: ['reads', 'writes', 'admin'],
      secrets: [world.secret],
      onFatal: (error) => life.abort(error),
    });
    const health = new Health(log, db, new Map(), logger);
    cleanup.add(() => health.stop());
    const appender = new Appender(log, health, telemetry);
    const { metrics } = telemetry;
    return {
      ...node,
      app,
      effects,
      appender,
      metrics,
      steps,
      crash,
      signal: life.signal,
      services: started[0] as NodeServices,
    };
  } catch (error) {
    await crash();
    throw error;
  }
}
