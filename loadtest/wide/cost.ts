import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '../lab/installation.ts';
import { metered, partsOf } from '../lab/meter.ts';
import { timed } from '../lab/report.ts';

const IDLE_MS = 1000;

/** In milliseconds, for one call. */
export interface Cost {
  elapsed: number;
  /** The sum of the parts. */
  cpu: number;
  parts: Record<string, number>;
}

/**
 * `work` makes this many calls at once, and gives the CPU seconds that its callers add. What an idle node uses in as much
 * time is taken off, or else a call would seem dear only because it had to wait.
 */
export async function costOf(
  hubbub: Installation,
  callCount: number,
  work: () => Promise<number>,
  idle?: Cost,
): Promise<Cost> {
  let callerSeconds = 0;
  const { result: elapsed, cpuSeconds } = await metered(partsOf(hubbub, { withUpkeep: false }), () =>
    timed(async () => (callerSeconds = await work())),
  );
  const idleMs = (part: string) => (idle ? ((idle.parts[part] ?? 0) * elapsed) / idle.elapsed : 0);
  const parts = Object.entries({ ...cpuSeconds, caller: callerSeconds }).map(
    ([part, seconds]) => [part, Math.max(0, 1000 * seconds - idleMs(part)) / callCount] as const,
  );
  return { elapsed, cpu: parts.reduce((total, [, ms]) => total + ms, 0), parts: Object.fromEntries(parts) };
}

/** The quietest of three seconds, so that work which is left over does not count as idling. */
export async function idleCost(hubbub: Installation): Promise<Cost> {
  const second = () => costOf(hubbub, 1, () => sleep(IDLE_MS, 0));
  return cheapest([await second(), await second(), await second()]);
}

export const cheapest = (costs: Cost[]): Cost => costs.reduce((best, cost) => (cost.cpu < best.cpu ? cost : best));
