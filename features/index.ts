import type { Config } from '../index.ts';
import { comments } from './comments/index.ts';

export { comments };

/** What runs when the config has no `features`. */
export const standardFeatures: NonNullable<Config['features']> = [comments];
