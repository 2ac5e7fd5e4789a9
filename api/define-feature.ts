import type { Static, TSchema } from 'typebox';
import type { Database } from '../platform/database/database.ts';
import { checkKeys, checkName, DefinitionError } from '../platform/errors.ts';
import type { EngineOptions } from '../platform/settings/engine-config.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import type { Metric } from '../platform/telemetry/measurements.ts';
import type { RunnableActor } from './define-actor.ts';
import type { Consumer } from './define-consumer.ts';
import type { Projection } from './define-projection.ts';
import type { ChannelRule, Check, Route } from './define-route.ts';
import type { UserData } from './define-user-data.ts';
import type { NodeServices } from './node-services.ts';

type Stop = () => unknown;

export interface Feature {
  name: string;
  actors?: readonly RunnableActor[];
  projections?: readonly Projection[];
  consumers?: readonly Consumer[];
  routes?: readonly Route[];
  checks?: readonly Check[];
  /** Checks that run only for writes which every feature's `checks` have passed, such as one that charges a quota. */
  finalChecks?: readonly Check[];
  channels?: readonly ChannelRule[];
  metrics?: readonly Metric[];
  /** What its actors keep about a user, for that user's export and erasure. Made by userActor and userEntries. */
  userData?: readonly UserData[];
  /** A folder of files such as 001.do.tables.sql, for tables that are not a projection's. */
  migrations?: URL;
  /** A POST that any user may make. Start-up prints the first feature's as a curl line. */
  example?: { path: string; body: object };
  /** Runs on each ingress node before it listens. It may return a function to run when the node stops. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a start that returns nothing must be allowed
  start?(node: NodeServices): void | Stop | Promise<void | Stop>;
  /** Runs in each processor worker before its first message, for what effects need, such as a trained model. */
  startWorker?(worker: { db: Database; logger: Logger }): unknown;
}

/** A feature that is built from keys of the config. */
export interface ConfigurableFeature {
  /** By top-level key. Several features may share a key, and each must then accept its value. */
  settings: Record<string, TSchema>;
  build(settings: Record<string, unknown>): Feature;
}

export interface Config extends EngineOptions {
  /** Without this key, the features that ship with Hubbub. */
  features?: readonly (Feature | ConfigurableFeature)[];
  [featureSetting: string]: unknown;
}

export function defineFeature(feature: Feature): Feature {
  const subject = `Feature "${feature.name}"`;
  checkName(subject, feature.name);
  checkKeys(
    subject,
    feature,
    'name actors projections consumers routes checks finalChecks channels metrics userData migrations example start startWorker',
  );
  return feature;
}

/** `build` gets the checked values of the keys that the config has. It runs once in each thread. */
export function defineConfigurableFeature<Settings extends Record<string, TSchema>>(
  settings: Settings,
  build: (values: { [Key in keyof Settings]?: Static<Settings[Key]> }) => Feature,
): ConfigurableFeature {
  return { settings, build } as ConfigurableFeature;
}

export function defineMetric(
  metric: Omit<Metric, 'labels' | 'type'> & Partial<Pick<Metric, 'labels' | 'type'>>,
): Metric {
  const { labels = [], type = 'counter' } = metric;
  const bad = [metric.name, ...labels].find((name) => !/^[a-z_][a-z0-9_]*$/.test(name));
  if (bad === undefined) return { ...metric, labels, type };
  throw new DefinitionError(
    `Metric "${metric.name}"`,
    `"${bad}" is not a valid name`,
    'Use lower-case letters, digits and underscores.',
  );
}

export const defineConfig = (config: Config): Config => config;
