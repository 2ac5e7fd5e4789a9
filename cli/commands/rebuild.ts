import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectionReport, Status } from '../../operations/admin/schemas.ts';
import { problem } from '../../protocol/errors.ts';
import { adminPath, callAdmin } from '../admin-client.ts';
import { type OutputOptions, print, printable } from '../terminal.ts';
import { describeFill } from './status.ts';

const POLL_EVERY_MS = 250;
const REPORT_EVERY_MS = 1000;
/** The server tries again for ever, but whoever waits here should hear that it is stuck. */
const GIVE_UP_AFTER_MS = 15_000;

/** Starts the work, or joins it, and shows its progress on standard error. Ending this process does not stop it. */
async function run(purpose: 'rebuild' | 'verify', name: string): Promise<ProjectionReport> {
  const { copy } = await callAdmin<{ copy: number }>(adminPath(['projections', name, purpose]), {});
  let shown = { scannedEntries: -1, at: Number.NEGATIVE_INFINITY };
  let hasWarned = false;
  const startedAt = performance.now();
  for (; ; await sleep(POLL_EVERY_MS)) {
    const report = await callAdmin<ProjectionReport>(adminPath(['projections', name]));
    const { fill, error, liveCopy, verification } = report;
    if ((purpose === 'rebuild' ? liveCopy : (verification?.copy ?? 0)) >= copy) {
      console.error(`${name} ${purpose}: ended after ${((performance.now() - startedAt) / 1000).toFixed(1)} s`);
      return report;
    }
    if (fill?.purpose !== purpose)
      throw problem('conflict', `A rebuild of "${name}" replaced this work. Run it again.`);

    const stillForMs = performance.now() - shown.at;
    if (fill.scannedEntries !== shown.scannedEntries) {
      if (stillForMs < REPORT_EVERY_MS) continue;
      shown = { scannedEntries: fill.scannedEntries, at: performance.now() };
      console.error(`${name} ${describeFill(fill)}`);
    } else if (stillForMs > GIVE_UP_AFTER_MS && error) {
      throw problem('conflict', `"${name}" is stuck, and the server will keep trying: ${printable(error)}`);
    } else if (stillForMs > GIVE_UP_AFTER_MS && !hasWarned) {
      hasWarned = true;
      console.error('Still waiting. `hubbub status` shows whether a node has the projections role.');
    }
  }
}

export async function rebuild(name: string, options: OutputOptions): Promise<void> {
  const report = await run('rebuild', name);
  print(report, options, () => [`${name} is rebuilt.`]);
}

type Drift = NonNullable<ProjectionReport['verification']>['drift'];

function describeDrift({ name, drift }: { name: string; drift: Drift }): string[] {
  if (drift.length === 0) return [`${name}: no drift`];
  const samples = (label: string, rows: unknown[]) => rows.map((row) => `    ${label} ${JSON.stringify(row)}`);
  return [
    `${name}: drift. Mend it with: hubbub rebuild ${name}`,
    ...drift.flatMap(({ table, missingCount, unexpectedCount, missing, unexpected }) => [
      `  ${table}: ${missingCount} missing, ${unexpectedCount} unexpected`,
      ...samples('missing   ', missing),
      ...samples('unexpected', unexpected),
    ]),
  ];
}

/** Exits with 2 on drift, which tells it from a failure to find out. */
export async function verify(only: string | undefined, options: OutputOptions): Promise<void> {
  const names = only ? [only] : (await callAdmin<Status>('status')).projections.map(({ name }) => name);
  const projections: { name: string; drift: Drift }[] = [];
  for (const name of names) projections.push({ name, drift: (await run('verify', name)).verification?.drift ?? [] });
  print({ projections }, options, () => projections.flatMap(describeDrift));
  if (projections.some(({ drift }) => drift.length > 0)) process.exitCode = 2;
}
