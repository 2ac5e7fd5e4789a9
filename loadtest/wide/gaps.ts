// What stands out among the costs, by CPU time, which holds on a busy machine.
import { brief } from '../bench/measurement.ts';
import { printTable } from '../lab/report.ts';
import { WHOLE_JOBS } from './commands.ts';
import type { Cost } from './cost.ts';

const SHOWN_COUNT = 12;
/** A smaller difference is noise. */
const LEAST_GAP_MS = 1;
const LEAST_CPU_MS = 0.1;

export const PASSES = [
  'small, uniform',
  'small, skewed',
  'large, uniform',
  'large, skewed',
  'large, small caches',
] as const;
export type Pass = (typeof PASSES)[number];
export type Costs = Partial<Record<Pass, Record<string, Cost>>>;

const show = ({ cpu, parts }: Cost) => `${brief(cpu)} (Postgres ${brief(parts.postgres ?? 0)})`;

export function printGaps(costs: Costs): void {
  function printRises(title: string, from: Pass, to: Pass, allowed: (name: string) => number): void {
    const rises = Object.entries(costs[to] ?? {}).flatMap(([name, after]) => {
      const before = costs[from]?.[name];
      if (!before || after.cpu - before.cpu < LEAST_GAP_MS) return [];
      const factor = after.cpu / Math.max(before.cpu, LEAST_CPU_MS);
      return factor > allowed(name) ? [{ name, before, after, factor }] : [];
    });
    console.log(`\n${title}${rises.length === 0 ? ': nothing.' : ''}`);
    const worstFirst = rises.toSorted((a, b) => b.factor - a.factor);
    const rows = worstFirst.map(({ name, before, after, factor }) => [
      name,
      show(before),
      show(after),
      `${factor.toFixed(1)}x`,
    ]);
    if (rows.length > 0) printTable(['CPU ms', from, to, 'Rise'], rows);
  }

  const worstOf = (name: string) => Math.max(...PASSES.map((pass) => costs[pass]?.[name]?.cpu ?? 0));
  const names = Object.keys(costs['large, uniform'] ?? {}).toSorted((a, b) => worstOf(b) - worstOf(a));
  for (const isCommand of [false, true]) {
    const dearest = names.filter((name) => name.startsWith('hubbub ') === isCommand).slice(0, SHOWN_COUNT);
    const passes = PASSES.filter((pass) => dearest.some((name) => costs[pass]?.[name]));
    const cell = (cost?: Cost) => (cost ? `${brief(cost.cpu)} / ${brief(cost.elapsed)}` : '');
    console.log(`\nThe dearest ${isCommand ? 'commands' : 'calls'}`);
    printTable(
      ['CPU ms / elapsed ms', ...passes],
      dearest.map((name) => [name, ...passes.map((pass) => cell(costs[pass]?.[name]))]),
    );
  }
  const growth = (name: string) => (WHOLE_JOBS.test(name) ? 12 : 2);
  printRises('Grows faster than its job, on ordinary keys', 'small, uniform', 'large, uniform', growth);
  printRises('Grows faster than its job, on the star', 'small, skewed', 'large, skewed', growth);
  printRises('Dearer on the star than on ordinary keys', 'large, uniform', 'large, skewed', () => 3);
  printRises('Dearer when the caches are too small', 'large, uniform', 'large, small caches', () => 3);
}
