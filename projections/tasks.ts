// Decides, from the catalogue of copies, what there is to do for one projection.

import type { Projection } from '../api/define-projection.ts';
import type { ListedCopy, Purpose } from '../store/copies.ts';

export type Task = {
  /** A hang is blamed on this. It names a copy, so that a change which hangs the live one cannot stop a rebuild. */
  id: string;
  projection: Projection;
  isDue: boolean;
} & ({ kind: 'follow' | 'fill'; copy: number } | { kind: 'request'; purpose: Purpose });

export const turnIdOf = (copy: number): string => `copy ${copy}`;

export function planTasks(projection: Projection, copies: readonly ListedCopy[]): Task[] {
  const { name, version } = projection;
  const live = copies.find((copy) => copy.projection === name && copy.live);
  const spare = copies.find((copy) => copy.projection === name && !copy.live);
  if (!live) return [];

  const isOurs = (copy: ListedCopy) => copy.version === version && !copy.abandoned;
  const tasks = [live, ...(spare ? [spare] : [])].filter(isOurs).map((copy): Task => {
    const kind = copy.live && !copy.scannedTo ? 'follow' : 'fill';
    return {
      id: turnIdOf(copy.id),
      projection,
      kind,
      copy: copy.id,
      isDue: kind === 'fill' || copy.isBehind,
    };
  });
  const request = (purpose: Purpose): Task[] => [
    ...tasks,
    { id: `request ${name}`, projection, kind: 'request', purpose, isDue: true },
  ];

  if (isOurs(live)) return spare?.abandoned ? request(spare.purpose) : tasks;
  // Newer tables are replaced only once VersionWatch has found that nobody runs their code.
  const isOutdated = live.version <= version;
  const isBeingRebuilt = spare?.purpose === 'rebuild' && !spare.abandoned && spare.version >= version;
  return isOutdated && !isBeingRebuilt ? request('rebuild') : tasks;
}
