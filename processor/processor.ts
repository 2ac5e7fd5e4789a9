import type { Clock } from '../platform/clock.ts';
import type { Database } from '../platform/database/database.ts';
import type { Log, Subscription } from '../platform/log/log.ts';
import { Pump } from '../platform/pump.ts';
import { onHint } from '../store/hints.ts';
import { loadPositions, type PartitionPosition } from '../store/partitions.ts';
import { Lane, type LaneServices } from './dispatcher.ts';
import { Upkeep } from './upkeep.ts';

export interface ProcessorServices extends Omit<LaneServices, 'subscription'> {
  db: Database;
  log: Log;
  clock: Clock;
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
  const laneServices = { ...services, subscription: () => subscription };
  const pumps: Pump[] = [];
  const lanes = Array.from({ length: workerCount }, (_, index) => {
    const pump = new Pump(`processor-${index}`, telemetry.logger, () => lane.step());
    const lane: Lane = new Lane(`processor-${index}`, laneServices, () => pump.wake());
    pumps.push(pump);
    return lane;
  });
  let laneOf = new Map<number, Lane>();
  let assignmentCount = 0;
  let positions: PartitionPosition[] = [];

  const subscription: Subscription = log.consume({
    async assigned(partitions) {
      const assignment = ++assignmentCount;
      for (const lane of lanes) lane.own([]);
      positions = await loadPositions(db);
      const offsets = positions
        .filter(({ partition }) => partitions.includes(partition))
        .map(({ partition, nextOffset }): [number, number] => [partition, nextOffset]);
      if (assignment === assignmentCount) {
        laneOf = new Map(offsets.map(([partition], index) => [partition, lanes[index % workerCount] as Lane]));
        for (const lane of lanes) lane.own(offsets.filter(([partition]) => laneOf.get(partition) === lane));
        telemetry.logger.debug({ partitions }, 'partitions assigned');
      }
      return new Map(offsets);
    },
    timeBefore: (partition) => positions[partition]?.lastRecordAt ?? undefined,
    received: (partition, records) => laneOf.get(partition)?.receive(partition, records),
    failed: services.onFatal,
  });

  const stopListening = onHint(bus, 'mail', (partitions) => {
    for (const lane of lanes) lane.noteMail(partitions);
  });
  const chores = new Upkeep({ ...services, owned: () => [...laneOf.keys()] });
  const upkeep = new Pump('upkeep', telemetry.logger, () => chores.step());
  upkeep.wake();
  telemetry.metrics.gauge('hubbub_worker_queue_depth', 'Records that wait in memory for a worker.', ['worker'], () =>
    lanes.map((lane) => [{ worker: lane.name }, lane.queuedCount]),
  );

  return {
    workers: () => lanes.map(({ name, partitions, queuedCount }) => ({ name, partitions, queuedCount })),
    poll() {
      for (const lane of lanes) lane.poll();
      upkeep.wake();
    },
    async stop() {
      stopListening();
      await Promise.all([upkeep, ...pumps].map((pump) => pump.stop()));
      await Promise.all(lanes.map((lane) => lane.close()));
      await subscription.stop();
    },
  };
}
