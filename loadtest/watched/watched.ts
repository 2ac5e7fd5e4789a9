// What the overload and soak tests share.
import { fileURLToPath } from 'node:url';
import { type Client, tokenFor } from '../lab/client.ts';
import { median, printTable } from '../lab/report.ts';

interface Watched {
  settings: object;
  /** The engine's clock skips an hour this often, and reaches the real time after `count` of them. */
  hours?: { from: number; everyMs: number; count: number };
}

export const watched = ({ settings, hours }: Watched) => ({
  config: fileURLToPath(new URL('./hubbub.config.js', import.meta.url)),
  env: { WATCHED: JSON.stringify({ hours, settings: { processorWorkers: 1, projectionWorkers: 1, ...settings } }) },
});

export interface Status {
  partitions: { backlog: number; mail: number }[];
  projections: { lagChanges: number; lagSeconds: number }[];
  counts: { deadLetters: number; timers: number };
}

// The engine's clock may end some hours ahead of the real one.
const token = tokenFor('operator', { roles: ['admin'], exp: Math.floor(Date.now() / 1000) + 86_400 });

export const readStatus = (client: Client): Promise<Status> => client.call('GET', '/v1/admin/status', { token });

/** A figure for the middle and the last third. The first is for caches and tables to fill. */
export function laterThirds(samples: readonly number[], summarise = median): [middle: number, last: number] {
  const third = Math.floor(samples.length / 3);
  return [summarise(samples.slice(-2 * third, -third)), summarise(samples.slice(-third))];
}

export type Condition = [name: string, measured: string, holds: boolean];

export function judge(conditions: Condition[]): void {
  const rows = conditions.map(([name, measured, holds]) => [name, measured, holds ? 'yes' : 'NO']);
  printTable(['Condition', 'Measured', 'Holds'], rows);
  const failed = conditions.filter(([, , holds]) => !holds);
  if (failed.length > 0) throw new Error(`Not met: ${failed.map(([name]) => name).join('; ')}.`);
}
