import type { Config } from '../index.ts';

/** What runs when the config has no `features`. */
export const standardFeatures: NonNullable<Config['features']> = [];
