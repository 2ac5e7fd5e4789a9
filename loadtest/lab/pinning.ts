// Keeps a load generator from taking processor time from what it measures, as if it ran on another machine.
import { spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import type { Installation } from './installation.ts';
import { partsOf } from './meter.ts';

const REPIN_EVERY_MS = 500;

/** This process and its later children get the last core. The nodes and their Postgres backends get the others. */
export async function withOwnCore<Result>(hubbub: Installation, work: () => Promise<Result>): Promise<Result> {
  const last = availableParallelism() - 1;
  const pin = (pid: number, cores: string) => spawnSync('taskset', ['-acp', cores, String(pid)]).status === 0;
  const { server, postgres } = partsOf(hubbub, { withUpkeep: false });
  const pinned = new Set<number>();
  // A backend may have ended by the time it is pinned.
  function pinNew(): void {
    for (const pid of [...(server?.() ?? []), ...(postgres?.() ?? [])])
      if (!pinned.has(pid) && pin(pid, `0-${last - 1}`)) pinned.add(pid);
  }
  pinNew();
  if (pinned.size === 0 || !pin(process.pid, String(last))) throw new Error('This needs taskset and two cores.');
  const timer = setInterval(pinNew, REPIN_EVERY_MS);
  return work().finally(() => {
    clearInterval(timer);
    pin(process.pid, `0-${last}`);
  });
}
