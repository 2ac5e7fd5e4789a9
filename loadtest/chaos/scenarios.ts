// Which faults strike when.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Safeguard } from './build.ts';
import { withCluster } from './cluster.ts';
import { conduct, type Findings, withTrial } from './conduct.ts';
import { codeFaults, SMALL_HEAP } from './faults/code.ts';
import { kafkaFaults } from './faults/kafka.ts';
import { clockFaults, guestFaults, memberFaults } from './faults/nodes.ts';
import { singleNode } from './faults/single-node.ts';
import { withSmallDisk } from './faults/small-disk.ts';
import { postgresFaults, redisFaults } from './faults/stores.ts';
import type { Services } from './services.ts';
import type { Faults, Trial } from './trial.ts';

const SINGLE_NODE_PER_SECOND = 150;
const DISK_MEGABYTES = 300;
const SHORT_REST_MS = 2000;

type Report = (line: string) => void;

export interface Goal {
  /** Events a second. */
  rate: number;
  /** Once each fault has struck, they go on until both of these are reached. */
  faults?: number;
  events?: number;
}

export const faultCountOf = ({ faultCounts }: Findings): number =>
  Object.values(faultCounts).reduce((sum, count) => sum + count, 0);

/** One fault after another, each after a rest of about this long: all once, and then on while `goesOn` says so. */
async function takeTurns(trial: Trial, faults: Faults, restMs: number, goesOn: () => boolean): Promise<void> {
  for (let round = 0; ; round++) {
    for (const [name, fault] of Object.entries(faults)) {
      const restUntil = performance.now() + (0.5 + Math.random()) * (goesOn() ? restMs : SHORT_REST_MS);
      await trial.until('a rest is over', () => performance.now() > restUntil || (round > 0 && !goesOn()));
      if (round > 0 && !goesOn()) return;
      await trial.inflict(name, fault);
    }
  }
}

/** The groups of faults run side by side, so that faults of different groups overlap. */
export function shakeCluster(
  services: Services,
  { rate, faults = 0, events = 0 }: Goal,
  report: Report,
): Promise<Findings> {
  return withCluster(services, { report, settings: SMALL_HEAP }, (cluster) => {
    const { trial } = cluster;
    const goesOn = () => faultCountOf(trial) < faults || trial.acceptedCount < events;
    const groups: [Faults, restSeconds: number][] = [
      [memberFaults(cluster), 10],
      [guestFaults(cluster), 40],
      [kafkaFaults(cluster), 50],
      [postgresFaults(cluster), 12],
      [redisFaults(cluster), 16],
      [codeFaults(cluster), 35],
      [clockFaults(cluster), 24],
    ];
    const strike = () =>
      trial.together(groups.map(([group, seconds]) => takeTurns(trial, group, seconds * 1000, goesOn)));
    const progress = setInterval(() => report(`${faultCountOf(trial)} faults, ${trial.acceptedCount} events`), 30_000);
    return conduct(trial, rate, strike).finally(() => clearInterval(progress));
  });
}

export function shakeSingleNode(rounds: number, report: Report): Promise<Findings> {
  return withTrial({ report }, (trial) =>
    withSmallDisk(join(trial.folder, 'disk'), DISK_MEGABYTES, async (disk) => {
      const { killFirstStart, faults } = singleNode(trial, disk);
      await trial.inflict('single node killed during its first start', killFirstStart);
      await conduct(trial, SINGLE_NODE_PER_SECOND, async () => {
        for (let round = 0; round < rounds; round++) await takeTurns(trial, faults, 0, () => false);
      });
    }),
  );
}

/** The checker must find violations here. */
export function shakeWithout(without: Safeguard, services: Services, report: Report): Promise<Findings> {
  const name = without === 'fencing' ? 'owner frozen with a commit on the way' : 'connection cut during COMMIT';
  return withCluster(services, { report, without, memberCount: without === 'fencing' ? 2 : 1 }, (cluster) =>
    conduct(cluster.trial, 200, async () => {
      await cluster.trial.inflict(name, { ...postgresFaults(cluster), ...memberFaults(cluster) }[name]);
      await sleep(SHORT_REST_MS);
    }),
  );
}
