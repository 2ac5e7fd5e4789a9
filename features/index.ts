import type { Config } from '../index.ts';
import { comments, readSubjects } from './comments/index.ts';
import { guests } from './guests/index.ts';
import { imports } from './imports/index.ts';
import { limits } from './limits/index.ts';
import { createNotifications } from './notifications/index.ts';
import { profiles } from './profiles/index.ts';
import { social } from './social/index.ts';
import { support } from './support/index.ts';
import { targets } from './targets/index.ts';

export type { PublicComment } from './comments/index.ts';
export { sources } from './sources.ts';
export * from './support/index.ts';
export { comments, guests, imports, limits, profiles, social, targets };
export const notifications = createNotifications(readSubjects);

/** What runs when the config has no `features`. */
export const standardFeatures: NonNullable<Config['features']> = [
  profiles,
  limits,
  guests,
  targets,
  comments,
  notifications,
  social,
  support,
  imports,
];
