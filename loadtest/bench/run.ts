// Takes the measurements that a command's rows need, each once.
import type { Mode } from '../lab/installation.ts';
import { machine, whole, withSpread } from '../lab/report.ts';
import { CONTENDERS } from './contenders.ts';
import { measureCountersOffline } from './counters.ts';
import { measureDrain } from './drain.ts';
import { hotPage } from './hot-page.ts';
import { measureLatency } from './latency.ts';
import type { Keep, Sizes } from './measurement.ts';
import { measurePush } from './push.ts';
import { nameOf, printResults, type Results, saveResults } from './results.ts';
import { RATIOS } from './rows.ts';
import { WORKLOADS } from './workloads.ts';
import { measureWrites } from './writes.ts';

export interface RunOptions extends Sizes {
  /** Of the hot page. */
  mode: Mode;
  /** Only these contenders. */
  by?: string[];
  out: string;
}

const keysOf = <Table extends object>(table: Table) => Object.keys(table) as (keyof Table & string)[];

/** By name, in the order of running, in which those that are compared stand close together. */
function jobsFor(command: string, options: RunOptions, keep: Keep): Map<string, () => Promise<void>> {
  const isWanted = (contender = '') => options.by?.includes(contender) ?? true;
  const rows = RATIOS.filter((row) => command === 'all' || command === row.command);
  const needed = rows.flatMap(({ ours, beside }) => [ours, beside]).filter((name) => isWanted(name.split('/')[1]));
  const needs = (start: string) => needed.some((name) => name.startsWith(start));
  const jobs = new Map<string, () => Promise<void>>();
  for (const work of keysOf(WORKLOADS)) {
    for (const contender of keysOf(CONTENDERS)) {
      const name = `${work}/${contender}`;
      if (needed.includes(name)) jobs.set(name, async () => keep(await measureWrites(work, contender, options)));
    }
  }
  if (needs('counters/')) jobs.set('restate', async () => keep(...(await measureCountersOffline(options, isWanted))));
  if (needs('page/')) jobs.set('hot-page', async () => keep(...(await hotPage(options))));
  if (needs('push/')) jobs.set('push', async () => keep(...(await measurePush(options, isWanted))));
  if (['all', 'latency'].includes(command) && isWanted('hubbub-cluster'))
    jobs.set('latency', () => measureLatency(options, keep));
  if (needs('drain/')) jobs.set('drain', () => measureDrain(options, isWanted, keep));
  if (jobs.size === 0) throw new Error(`${command} measures none of ${options.by?.join(', ')}.`);
  return jobs;
}

/** A measurement that fails does not cost the others, and the file is saved after each. */
export async function runBenchmark(command: string, options: RunOptions): Promise<void> {
  const { out, ...given } = options;
  const startedAt = new Date().toISOString();
  const results: Results = { machine: machine(), startedAt, options: given, measurements: [], failures: [] };
  console.log(`${results.machine}\n${options.rounds} rounds of ${options.seconds} s`);
  const keep: Keep = (...measurements) => {
    results.measurements.push(...measurements);
    for (const measurement of measurements)
      console.log(
        `${nameOf(measurement)}: ${withSpread(measurement.rounds.map(({ perSecond }) => perSecond))} a second`,
      );
  };
  for (const [name, job] of jobsFor(command, options, keep)) {
    const jobStartedAt = performance.now();
    try {
      await job();
    } catch (error) {
      results.failures.push(`${name}: ${(error as Error).message}`);
      console.error(results.failures.at(-1));
    }
    console.log(`  ${name} took ${whole((performance.now() - jobStartedAt) / 1000)} s`);
    saveResults(out, results);
  }
  printResults(results.measurements);
  console.log(`\nSaved in ${out}.`);
  if (results.failures.length > 0) throw new Error(`These failed:\n${results.failures.join('\n')}`);
}
