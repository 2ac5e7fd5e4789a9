// The course of every trial: load while the faults strike, then settle, then check.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectionReport, Status } from '../../operations/admin/schemas.ts';
import type { Safeguard } from './build.ts';
import { compareLines, mayHeal, type Violation } from './checker.ts';
import { Chats } from './load/chats.ts';
import { Community } from './load/community.ts';
import { Journals } from './load/journals.ts';
import type { Workload } from './load/workload.ts';
import { PATIENCE_MS, Trial } from './trial.ts';

export type Findings = Pick<Trial, 'violations' | 'acceptedCount' | 'faultCounts' | 'counts'>;

export interface TrialOptions {
  report(line: string): void;
  without?: Safeguard;
}

/** Cleans up after `use`, and keeps the nodes' logs if anything went wrong that was not meant to. */
export async function withTrial(
  { report, without }: TrialOptions,
  use: (trial: Trial) => Promise<unknown>,
): Promise<Findings> {
  const trial = new Trial(report, without);
  let keepsLogs = true;
  try {
    await use(trial);
    const { violations, acceptedCount, faultCounts, counts } = trial;
    keepsLogs = violations.length > 0 && !without;
    return { violations, acceptedCount, faultCounts, counts };
  } finally {
    await trial.close({ keepsLogs });
  }
}

/** Offers this many events a second until `strike` has ended. The violations are then in the trial. */
export async function conduct(trial: Trial, perSecond: number, strike: () => Promise<unknown>): Promise<void> {
  const workloads = [
    new Journals(trial, perSecond),
    new Community(trial, Math.max(10, 0.02 * perSecond)),
    new Chats(trial, 2),
  ];
  await trial.everyPartitionWorks();
  await trial.together([...workloads.map((one) => one.run()), strike().finally(() => (trial.isLoading = false))]);

  await trial.everyPartitionWorks();
  const { projections } = await trial.until('no message or effect is waiting', async () => {
    const status = await trial.balancer.read<Status>('/v1/admin/status');
    const { effects, parked } = status.counts;
    return effects + parked === 0 && status.partitions.every(({ mail }) => mail === 0) && status;
  });
  const found = [
    await checkOnceSettled(workloads),
    await checkDeadLetters(trial),
    ...(await Promise.all(projections.map(({ name }) => checkProjection(trial, name)))),
  ];
  for (const { kind, detail } of found.flat()) trial.violate(kind, detail);
}

async function checkOnceSettled(workloads: Workload[]): Promise<Violation[]> {
  for (const giveUpAt = performance.now() + PATIENCE_MS; ; await sleep(1000)) {
    const violations = (await Promise.all(workloads.map((one) => one.check()))).flat();
    if (violations.length === 0 || !violations.every(mayHeal) || performance.now() > giveUpAt) return violations;
  }
}

async function checkDeadLetters(trial: Trial): Promise<Violation[]> {
  const letters = await trial.balancer.walk<{ key: string; code: string; error: string }>('/v1/admin/dead-letters');
  for (const { code } of letters) trial.count(`dead letters (${code})`);
  const found = letters.map(({ key, error }) => (trial.poisonedKeys.includes(key) ? key : `${key}: ${error}`));
  return compareLines('dead letter', 'dead letters', trial.poisonedKeys, found);
}

async function checkProjection(trial: Trial, name: string): Promise<Violation[]> {
  const path = `/v1/admin/projections/${name}`;
  const { copy } = JSON.parse(await trial.balancer.insist({ path: `${path}/verify`, body: {} }));
  const { drift } = await trial.until(
    `${name} is verified`,
    async () => {
      const { verification } = await trial.balancer.read<ProjectionReport>(path);
      return verification && verification.copy >= copy && verification;
    },
    500,
  );
  trial.count('projections compared with their rebuild');
  return drift.map((table) => ({ kind: 'drift', detail: `${name}: ${JSON.stringify(table)}` }));
}
