import type { StoreOpening } from '../node/backends.ts';
import { Cleanup } from '../node/cleanup.ts';
import { explainIfOutage } from '../platform/database/failures.ts';
import type { Environment } from '../platform/settings/environment.ts';
import { createLogger } from '../platform/telemetry/logger.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import { noTracing } from '../platform/telemetry/spans.ts';

/** For a command that opens the database and the log by itself. Whatever it opened is closed afterwards. */
export async function whileOpen(environment: Environment, use: (opening: StoreOpening) => Promise<void>) {
  const logger = createLogger('warn');
  const telemetry = { logger, tracing: noTracing, metrics: new Metrics([]) };
  const cleanup = new Cleanup(logger);
  try {
    await new Promise((resolve, onFatal) => {
      use({ environment, telemetry, cleanup, onFatal }).then(resolve, onFatal);
    });
  } catch (error) {
    throw explainIfOutage(error);
  } finally {
    await cleanup.run();
  }
}
