import { type Logger, pino } from 'pino';
import { maskCredentials } from '../credentials.ts';

export type { Logger };

/** JSON lines on standard error, written at once so that a worker's last words survive it. */
export function createLogger(level: string): Logger {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: maskCredentials },
    },
    pino.destination({ dest: 2, sync: true }),
  );
}
