// A run's file, and the tables that are printed from it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { median, printTable, whole, withSpread } from '../lab/report.ts';
import { brief, type Measurement, printMeasurements, type Round, totalOf } from './measurement.ts';
import { GOALS, MEMORY_GOALS_MIB, RATIOS } from './rows.ts';

export interface Results {
  machine: string;
  startedAt: string;
  options: object;
  measurements: Measurement[];
  failures: string[];
}

export const nameOf = ({ work, contender }: Measurement): string => `${work}/${contender}`;

export function saveResults(file: string, results: object): void {
  mkdirSync(dirname(file), { recursive: true });
  const rounded = (_: string, value: unknown) => (typeof value === 'number' ? Number(value.toFixed(3)) : value);
  writeFileSync(file, `${JSON.stringify(results, rounded, 2)}\n`);
}

/** A measurement in a later file replaces the same one in an earlier file. */
export function loadMeasurements(files: string[]): Measurement[] {
  const all = files.flatMap((file) => (JSON.parse(readFileSync(file, 'utf8')) as Results).measurements);
  return [...new Map(all.map((measurement) => [nameOf(measurement), measurement])).values()];
}

/** Each row whose two sides were measured. Its range sets the extreme rounds of both against each other. */
export function compare(measurements: readonly Measurement[]) {
  const roundsOf = (name: string) => measurements.find((measurement) => nameOf(measurement) === name)?.rounds;
  const rates = (rounds: Round[]) => rounds.map((round) => round.perSecond);
  const cpu = (rounds: Round[]) => median(rounds.map((round) => totalOf(round.cpuMicroseconds)));
  return RATIOS.flatMap(({ label, target, ...names }) => {
    const [ourRounds, theirRounds] = [roundsOf(names.ours), roundsOf(names.beside)];
    if (!ourRounds || !theirRounds) return [];
    const [ours, theirs] = [rates(ourRounds), rates(theirRounds)];
    const range = { lowest: Math.min(...ours) / Math.max(...theirs), highest: Math.max(...ours) / Math.min(...theirs) };
    const ratios = { ratio: median(ours) / median(theirs), cpuRatio: cpu(theirRounds) / cpu(ourRounds) };
    return [{ label, target, ours, theirs, ...range, ...ratios }];
  });
}

const verdict = (goal: string, holds: boolean) => `${goal}: ${holds ? 'met' : 'missed'}`;

function goalRows(measurements: readonly Measurement[]): string[][] {
  const timings = GOALS.flatMap(({ label, work, figure, under }) => {
    const rounds = measurements.find((measurement) => measurement.work === work)?.rounds;
    if (!rounds) return [];
    const values = rounds.map(({ figures }) => figures?.[figure] as number);
    // A latency says nothing of the requests that were refused or never sent.
    const isAllServed = rounds.every(({ figures }) => !figures?.unservedCount);
    const shown = withSpread(values, brief) + (isAllServed ? '' : ', not all served');
    return [[label, shown, under ? verdict(`under ${whole(under)}`, isAllServed && median(values) < under) : '']];
  });
  const memory = Object.entries(MEMORY_GOALS_MIB).flatMap(([contender, limit]) => {
    const rounds = measurements.flatMap((measurement) =>
      measurement.contender === contender ? measurement.rounds : [],
    );
    if (rounds.length === 0) return [];
    const peak = Math.max(...rounds.map(({ peakMiB }) => peakMiB.server as number));
    return [[`Peak MiB of a node (${contender})`, whole(peak), verdict(`under ${whole(limit)}`, peak < limit)]];
  });
  return [...timings, ...memory];
}

export function printResults(measurements: readonly Measurement[]): void {
  const times = (value: number) => `${value.toFixed(2)}x`;
  const ratios = compare(measurements).map(({ label, ours, theirs, ratio, lowest, highest, cpuRatio, target }) => [
    label,
    withSpread(ours),
    withSpread(theirs),
    `${times(ratio)} (${lowest.toFixed(2)} to ${highest.toFixed(2)})`,
    times(cpuRatio),
    target ? verdict(`${target}x`, ratio >= target) : '',
  ]);
  printMeasurements(measurements);
  console.log();
  if (ratios.length > 0) printTable(['', 'Hubbub, a second', 'Beside', 'Ratio', 'By CPU time', 'Target'], ratios);
  console.log();
  printTable(['', 'Measured', 'Goal'], goalRows(measurements));
}
