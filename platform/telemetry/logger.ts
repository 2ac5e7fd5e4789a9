import { type Logger, pino } from 'pino';

export type { Logger };

/** JSON lines on standard error, written at once so that a worker's last words survive it. */
export function createLogger(level: string): Logger {
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    pino.destination({ dest: 2, sync: true }),
  );
}
