import type { Check } from '../../api/define-route.ts';
import { getOrCreate } from '../../platform/maps.ts';
import { problem } from '../../protocol/errors.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import type { Health } from './health.ts';

/** Of `backlogLimit`. It is below where any kind of work is shed, so that one key cannot bring that on for everyone. */
const REFUSE_FROM = 1 / 3;
/** Counts are halved this often, so a hot key has had 5 to 10% of its partition's latest writes. */
const WINDOW_WRITES = 1000;
const HOT_WRITES = 100;

/** Keeps room in a partition that is falling behind, by refusing first the keys that are filling it. */
export function refuseHotKeys(
  health: Pick<Health, 'backlog' | 'longestBacklog'>,
  config: { partitions: number; backlogLimit: number },
): Check {
  const threshold = REFUSE_FROM * config.backlogLimit;
  const recent = new Map<number, { writeCount: number; byKey: Map<string, number> }>();
  return ({ key }) => {
    if (health.longestBacklog < threshold) {
      if (recent.size > 0) recent.clear();
      return;
    }
    const partition = partitionOf(key, config.partitions);
    if (health.backlog(partition) < threshold) return;
    const window = getOrCreate(recent, partition, () => ({ writeCount: 0, byKey: new Map() }));
    const { byKey } = window;
    const count = (byKey.get(key) ?? 0) + 1;
    byKey.set(key, count);
    if (++window.writeCount % WINDOW_WRITES === 0) {
      for (const [known, writes] of byKey) {
        if (writes > 1) byKey.set(known, writes >> 1);
        else byKey.delete(known);
      }
    }
    if (count > HOT_WRITES) throw problem('overloaded', 'This key gets more events than its partition can apply.');
  };
}
