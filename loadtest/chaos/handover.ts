// How long partitions stand still when a node goes or comes, as a client sees it, with the engine's default settings.
import { setTimeout as sleep } from 'node:timers/promises';
import { withCluster } from './cluster.ts';
import { conduct, type Findings } from './conduct.ts';
import { ownsPartitions } from './faults/nodes.ts';
import type { ChaosNode } from './node.ts';
import type { Services } from './services.ts';
import { PROBE_KEYS, type Trial } from './trial.ts';

const PER_SECOND = 500;
const PROBE_REST_MS = 50;
const CALM_MS = 3000;

export type Pauses = Record<'kill -9' | 'Planned stop' | 'A node joins', number[]>;

/** The longest that any partition went without giving an outcome, from the start of `change` until all work again. */
async function longestPauseMs(trial: Trial, node: ChaosNode, change: () => Promise<unknown>): Promise<number> {
  let longestMs = 0;
  let isOver = false;
  const probing = PROBE_KEYS.map(async (key) => {
    for (let heardAt = performance.now(); !isOver; await sleep(PROBE_REST_MS)) {
      await trial.probe(key, node);
      longestMs = Math.max(longestMs, performance.now() - heardAt);
      heardAt = performance.now();
    }
  });
  const changing = change()
    .then(() => trial.everyPartitionWorks(node))
    .then(() => sleep(CALM_MS));
  await trial.together([...probing, changing.finally(() => (isOver = true))]);
  return longestMs;
}

export async function measureHandovers(
  services: Services,
  rounds: number,
  report: (line: string) => void,
): Promise<Findings & { pauses: Pauses }> {
  const pauses: Pauses = { 'kill -9': [], 'Planned stop': [], 'A node joins': [] };
  const findings = await withCluster(services, { report }, ({ trial, members }) =>
    conduct(trial, PER_SECOND, async () => {
      await sleep(CALM_MS);
      for (let at = 0; at < 2 * rounds; at++) {
        const node = members[at % members.length] as ChaosNode;
        const measure = (name: keyof Pauses, change: () => Promise<unknown>) =>
          trial.inflict(name, async () => pauses[name].push(await longestPauseMs(trial, node, change)));
        if (at % 2 === 0) await measure('kill -9', () => node.stop('SIGKILL'));
        else await measure('Planned stop', () => node.stop('SIGTERM'));
        await measure('A node joins', () => node.launch().then(() => ownsPartitions(trial, node)));
      }
    }),
  );
  return { ...findings, pauses };
}
