import { createLogger, type Logger } from '../telemetry/logger.ts';
import { LocalBus } from './local-bus.ts';
import type { SharedCache, SharedTier } from './shared-tier.ts';

export const noSharedCache: SharedCache = {
  enabled: false,
  epoch: '',
  get: async (keys) => keys.map(() => undefined),
  has: async (keys) => keys.map(() => false),
  put: async () => {},
};

/** The shared tier of a single node, which has nobody to share with. */
export function openLocalTier(logger: Logger = createLogger('error')): SharedTier {
  return { cache: noSharedCache, bus: new LocalBus(logger), close: async () => {} };
}
