import { cpus, totalmem } from 'node:os';

export function percentile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(fraction * sorted.length))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);
export const whole = (value: number): string => Math.round(value).toLocaleString('en-US');

/** The median, with the lowest and the highest round. */
export const withSpread = (values: readonly number[], show = whole): string =>
  `${show(median(values))} (${show(Math.min(...values))} to ${show(Math.max(...values))})`;

export const machine = (): string =>
  `${cpus().length} × ${cpus()[0]?.model}, ${whole(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;

/** As Markdown, so that it can go into the docs as it is. */
export function printTable(header: string[], rows: string[][]): void {
  for (const cells of [header, header.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`);
}

/** Returns the function to call for each item done. It prints about one line for each twentieth. */
export function progress(label: string, total: number): () => number {
  const startedAt = performance.now();
  const step = Math.ceil(total / 20);
  let done = 0;
  return () => {
    if (++done % step === 0 || done === total) {
      const perSecond = (1000 * done) / (performance.now() - startedAt);
      console.log(`${label}: ${whole(done)} of ${whole(total)}, ${whole(perSecond)} a second`);
    }
    return done;
  };
}

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
