import type { Config } from '../index.ts';
import { comments, readSubjects } from './comments/index.ts';
import { guests } from './guests/index.ts';
import { imports } from './imports/index.ts';
import { limits } from './limits/index.ts';
import { createNotifications } from './notifications/index.ts';
import { profiles } from './profiles/index.ts';
import { social } from './social/index.ts';
import { support } from './support/index.ts';

export * from './support/index.ts';
export { comments, guests, imports, limits, profiles, social };
export const notifications = createNotifications(readSubjects);

/**
 * What runs when the config has no `features`. Limits come before comments, so that a comment which they refuse does
 * not count as flooding.
 */
export const standardFeatures: NonNullable<Config['features']> = [
  profiles,
  limits,
  guests,
  comments,
  notifications,
  social,
  support,
  imports,
];
