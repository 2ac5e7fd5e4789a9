import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { Log, Subscription } from '../platform/log/log.ts';
import { Pump } from '../platform/pump.ts';
import type { EngineConfig } from '../platform/settings/engine-config.ts';
import { onHint } from '../store/hints.ts';
import { loadPositions, type PartitionPosition } from '../store/partitions.ts';
import { Dispatcher, type DispatcherServices } from './dispatcher.ts';
import { Upkeep } from './upkeep.ts';

export interface ProcessorServices extends Omit<DispatcherServices, 'subscription'> {
  db: Database;
  log: Log;
  clock: Clock;
  config: EngineConfig;
  workerCount: number;
  /** Hubbub cannot go on without misreading. */
  onFatal(error: Error): void;
}

export interface Processor {
  /** The partitions that this node owns, by worker. */
  workers(): { name: string; partitions: number[]; queuedCount: number }[];
  /** Looks for due work now, as after the clock has been moved. */
  poll(): void;
  stop(): Promise<void>;
}

/** Shares this node's partitions among its workers. */
export function startProcessor(services: ProcessorServices): Processor {
  const { db, log, bus, telemetry, workerCount } = services;
  const dispatcherServices = { ...services, subscription: () => subscription };
  const pumps: Pump[] = [];
  const dispatchers = Array.from({ length: workerCount }, (_, index) => {
    const pump = new Pump(`processor-${index}`, telemetry.logger, () => dispatcher.step());
    const dispatcher: Dispatcher = new Dispatcher(`processor-${index}`, dispatcherServices, () => pump.wake());
    pumps.push(pump);
    return dispatcher;
  });
  let dispatcherOf = new Map<number, Dispatcher>();
  let assignmentCount = 0;
  let positions: PartitionPosition[] = [];

  const subscription: Subscription = log.consume({
    async assigned(partitions) {
      const assignment = ++assignmentCount;
      for (const dispatcher of dispatchers) dispatcher.own([]);
      positions = await loadPositions(db);
      const offsets = positions
        .filter(({ partition }) => partitions.includes(partition))
        .map(({ partition, nextOffset }): [number, number] => [partition, nextOffset]);
      if (assignment === assignmentCount) {
        dispatcherOf = new Map(
          offsets.map(([partition], index) => [partition, dispatchers[index % workerCount] as Dispatcher]),
        );
        for (const dispatcher of dispatchers)
          dispatcher.own(offsets.filter(([partition]) => dispatcherOf.get(partition) === dispatcher));
        telemetry.logger.debug({ partitions }, 'partitions assigned');
      }
      return new Map(offsets);
    },
    timeBefore: (partition) => positions[partition]?.lastRecordAt ?? undefined,
    received: (partition, records) => dispatcherOf.get(partition)?.receive(partition, records),
    failed: services.onFatal,
  });

  const stopListening = onHint(bus, 'mail', (partitions) => {
    for (const dispatcher of dispatchers) dispatcher.noteMail(partitions);
  });
  const chores = new Upkeep({ ...services, owned: () => [...dispatcherOf.keys()] });
  const upkeep = new Pump('upkeep', telemetry.logger, () => chores.step());
  upkeep.wake();
  telemetry.metrics.gauge('hubbub_worker_queue_depth', 'Records that wait in memory for a worker.', ['worker'], () =>
    dispatchers.map((dispatcher) => [{ worker: dispatcher.name }, dispatcher.queuedCount]),
  );

  return {
    workers: () => dispatchers.map(({ name, partitions, queuedCount }) => ({ name, partitions, queuedCount })),
    poll() {
      for (const dispatcher of dispatchers) dispatcher.poll();
      upkeep.wake();
    },
    async stop() {
      stopListening();
      await Promise.all([upkeep, ...pumps].map((pump) => pump.stop()));
      await Promise.all(dispatchers.map((dispatcher) => dispatcher.close()));
      await subscription.stop();
    },
  };
}
