// Faults of an adopter's code.
import { rmSync, writeFileSync } from 'node:fs';
import type { ProjectionReport } from '../../../operations/admin/schemas.ts';
import type { Cluster } from '../cluster.ts';
import type { Faults } from '../trial.ts';

/** A smaller heap has a better chance to fill before the handler's time is up. */
export const SMALL_HEAP = { workerHeapMegabytes: 320, entryCacheMegabytes: 16 };

export function codeFaults({ trial }: Cluster): Faults {
  const { balancer, poisonedKeys, projectionThrowsFile } = trial;
  const poison = (message: string) => async () => {
    const key = `${message}-${poisonedKeys.length}`;
    poisonedKeys.push(key);
    const { status } = await balancer.ask({ path: `/v1/actors/journal/${key}/${message}`, body: {} });
    if (status !== 'failed') trial.violate('bad answer', `the outcome of ${key} is ${status}`);
  };
  return {
    'handler loops for ever': poison('loop'),
    'handler runs out of memory': poison('hoard'),
    async 'projection throws'() {
      const errorIs = (expected: string | null) =>
        trial.until(`the projection's error is ${expected}`, async () => {
          const { error } = await balancer.read<ProjectionReport>('/v1/admin/projections/line-totals');
          return error === expected;
        });
      writeFileSync(projectionThrowsFile, '');
      await errorIs('as asked');
      rmSync(projectionThrowsFile);
      await errorIs(null);
    },
  };
}
