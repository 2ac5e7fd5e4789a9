// What the benchmark records: one contender doing one kind of work, for some rounds.
import type { Usage } from '../lab/meter.ts';
import { median, percentile, printTable, whole, withSpread } from '../lab/report.ts';

export interface Round {
  count: number;
  perSecond: number;
  /** For each event, by part. The generator is not among them. */
  cpuMicroseconds: Record<string, number>;
  /** The server's part, by the kind of thread. */
  stageMicroseconds?: Record<string, number>;
  generatorMicroseconds: number;
  peakMiB: Record<string, number>;
  /** Whatever else this work measures. */
  figures?: Record<string, number>;
}

export interface Measurement {
  work: string;
  contender: string;
  rounds: Round[];
  note?: string;
}

/** Takes each measurement as soon as it is complete, so that a later failure does not lose it. */
export type Keep = (...measurements: Measurement[]) => void;

export interface Timing {
  rounds: number;
  seconds: number;
}

export interface Sizes extends Timing {
  comments: number;
  coldComments: number;
  connections: number;
  backlog: number;
  sockets: number;
  writeRate: number;
  readRate: number;
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const totalOf = (parts: Record<string, number>): number => sum(Object.values(parts));
export const brief = (value: number): string => (value >= 100 ? whole(value) : String(Number(value.toPrecision(3))));

export const latencyFigures = (latenciesMs: readonly number[]) => ({
  meanMs: sum(latenciesMs) / latenciesMs.length,
  p50Ms: median(latenciesMs),
  p99Ms: percentile(latenciesMs, 0.99),
});

export function toRound(count: number, seconds: number, usage: Usage, generatorCpuSeconds: number): Round {
  const each = (cpuSeconds: number) => (1e6 * cpuSeconds) / count;
  const eachOf = (parts: Record<string, number>) =>
    Object.fromEntries(Object.entries(parts).map(([part, used]) => [part, each(used)]));
  return {
    count,
    perSecond: count / seconds,
    cpuMicroseconds: eachOf(usage.cpuSeconds),
    stageMicroseconds: eachOf(usage.stageSeconds),
    generatorMicroseconds: each(generatorCpuSeconds),
    peakMiB: usage.peakMiB,
  };
}

/** Shares work that came after the rounds among them, as so much for each event. */
export function withLaterWork(rounds: Round[], later: Round): Round[] {
  const plus = (own: Record<string, number> = {}, more: Record<string, number> = {}) =>
    Object.fromEntries(Object.entries(own).map(([part, used]) => [part, used + (more[part] ?? 0)]));
  return rounds.map((round) => ({
    ...round,
    cpuMicroseconds: plus(round.cpuMicroseconds, later.cpuMicroseconds),
    stageMicroseconds: plus(round.stageMicroseconds, later.stageMicroseconds),
    figures: { ...round.figures, laterMicroseconds: totalOf(later.cpuMicroseconds) },
  }));
}

function byName(records: Record<string, number>[], pick: (values: number[]) => number): string {
  const names = Object.keys(records[0] ?? {});
  return names.map((name) => `${name} ${brief(pick(records.map((record) => record[name] ?? 0)))}`).join(', ');
}

export function printMeasurements(measurements: readonly Measurement[]): void {
  const highest = (values: number[]) => Math.max(...values);
  const withParts = (records: Record<string, number>[], pick: (values: number[]) => number) =>
    `${brief(pick(records.map(totalOf)))} (${byName(records, pick)})`;
  const rows = measurements.map(({ work, contender, rounds, note }) => {
    const each = <Value>(read: (round: Round) => Value) => rounds.map(read);
    const cpu = each((round) => round.cpuMicroseconds);
    const memory = each((round) => round.peakMiB);
    const figures = each((round) => round.figures ?? {});
    return [
      work,
      contender,
      withSpread(each((round) => round.perSecond)),
      withParts(cpu, median),
      byName(
        each((round) => round.stageMicroseconds ?? {}),
        median,
      ),
      withParts(memory, highest),
      brief(median(each((round) => round.generatorMicroseconds))),
      [byName(figures, median), note].filter(Boolean).join('; '),
    ];
  });
  printTable(
    ['Work', 'By', 'A second', 'CPU µs each', "The server's, by thread", 'Peak MiB', "Generator's µs", 'Also'],
    rows,
  );
}
