import { PGlite } from '@electric-sql/pglite';
import { sessionSettings } from '../session-settings.ts';

/** PGlite's own, less the -F that turns fsync off. Of two values for one setting, the later wins. */
export function startParams(settings: Record<string, string> = {}): string[] {
  return [
    ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
    // Recovery would start a repeating timer, which outlives the database and keeps the process from exiting.
    ...['-c', 'log_startup_progress_interval=0'],
    ...Object.entries({ ...sessionSettings, ...settings }).flatMap(([name, value]) => ['-c', `${name}=${value}`]),
  ];
}
