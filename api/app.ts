// Checks a config and gathers its features' parts.

import { type TSchema, Type } from 'typebox';
import { DefinitionError } from '../platform/errors.ts';
import { closed, compileCheck } from '../platform/schema.ts';
import { type EngineConfig, EngineConfigSchema, withDefaults } from '../platform/settings/engine-config.ts';
import { StartupError } from '../platform/startup-error.ts';
import type { Metric } from '../platform/telemetry/measurements.ts';
import type { MigrationSet } from '../store/migrate.ts';
import type { RunnableActor } from './define-actor.ts';
import type { Consumer } from './define-consumer.ts';
import type { Config, ConfigurableFeature, Feature } from './define-feature.ts';
import type { Projection } from './define-projection.ts';
import type { ChannelRule, Check, Route } from './define-route.ts';
import type { UserData } from './define-user-data.ts';

export interface App {
  config: EngineConfig;
  features: readonly Feature[];
  actors: ReadonlyMap<string, RunnableActor>;
  projections: ReadonlyMap<string, Projection>;
  consumers: ReadonlyMap<string, Consumer>;
  channels: ReadonlyMap<string, ChannelRule>;
  routes: readonly Route[];
  checks: readonly Check[];
  metrics: readonly Metric[];
  userData: readonly UserData[];
  migrations: readonly MigrationSet[];
}

function checkSettings(schema: TSchema, values: object, knownKeys: string[]): void {
  const fault = compileCheck(closed(schema))(values);
  if (!fault) return;
  const isTopLevel = !knownKeys.some((key) => `${fault.path}.`.replace('[', '.').startsWith(`.${key}.`));
  const remedy = isTopLevel ? `The keys are ${knownKeys.toSorted().join(', ')}.` : 'See docs/settings.md.';
  throw new StartupError(`config${fault.path} ${fault.problem}.`, remedy);
}

function buildFeatures({ features = [], ...values }: Config): Feature[] {
  if (!Array.isArray(features) || features.some((feature) => !feature?.name && !feature?.build)) {
    throw new StartupError('config.features must be a list of features.', 'Make each one with defineFeature.');
  }
  const declared = features.flatMap((feature) => ('build' in feature ? Object.keys(feature.settings) : []));
  const knownKeys = [...new Set(['features', ...Object.keys(EngineConfigSchema.properties), ...declared])];
  const open = Object.fromEntries(declared.map((key) => [key, Type.Optional(Type.Unknown())]));
  checkSettings(Type.Object({ ...open, ...EngineConfigSchema.properties }), values, knownKeys);

  return features.map((feature: Feature | ConfigurableFeature) => {
    if (!('build' in feature)) return feature;
    const given = Object.entries(feature.settings).filter(([key]) => values[key] !== undefined);
    const own = Object.fromEntries(given.map(([key]) => [key, values[key]]));
    checkSettings(Type.Object(Object.fromEntries(given)), own, knownKeys);
    return feature.build(own);
  });
}

/** One value may be listed by several features. Two values may not share a name. */
function byName<Part>(label: string, parts: readonly Part[], nameOf: (part: Part) => string): Map<string, Part> {
  const named = new Map<string, Part>();
  for (const part of parts) {
    const name = nameOf(part);
    if ((named.get(name) ?? part) !== part) {
      throw new DefinitionError(`${label} "${name}"`, 'the name is used twice', 'Rename one of them.');
    }
    named.set(name, part);
  }
  return named;
}

/** For each list of a feature: a property that all its parts have, and where such parts come from. */
const PARTS = {
  actors: ['handlers', 'defineActor'],
  projections: ['sources', 'defineProjection'],
  consumers: ['check', 'defineConsumer'],
  routes: ['group', 'defineRoute or defineWrite'],
  channels: ['allow', '{ kind, allow }'],
  metrics: ['labels', 'defineMetric'],
  userData: ['match', 'userActor or userEntries'],
} as const;

// Nothing type-checks a config as it loads.
function checkParts(feature: Feature): void {
  const subject = `Feature "${feature.name}"`;
  if ('handlers' in feature) {
    const remedy = 'List it in one: defineFeature({ name, actors: [ … ] }).';
    throw new DefinitionError(`Actor "${feature.name}"`, 'config.features lists it as a feature', remedy);
  }
  for (const [list, [mark, maker]] of Object.entries(PARTS)) {
    const parts: unknown = feature[list as keyof typeof PARTS] ?? [];
    if (!Array.isArray(parts)) throw new DefinitionError(subject, `${list} is not a list`, `Write ${list}: [ … ].`);
    const index = parts.findIndex((part) => !part?.[mark]);
    if (index < 0) continue;
    const remedy = parts[index] ? `Make it with ${maker}.` : 'Check its import, and that the files form no cycle.';
    throw new DefinitionError(subject, `${list}[${index}] is ${parts[index] ? 'something else' : 'missing'}`, remedy);
  }
}

/** Whether a dead letter is an effect whose `failed` has dealt with it, for example by giving money back. */
export function isHandledFailure(
  { actors }: App,
  letter: Record<'code' | 'actor' | 'message', string | null>,
): boolean {
  return letter.code === 'effect_failed' && !!actors.get(letter.actor ?? '')?.effects.get(letter.message ?? '')?.failed;
}

export function assembleApp(config: Config): App {
  const nameOf = ({ name }: { name: string }) => name;
  const features = [...byName('Feature', buildFeatures(config), nameOf).values()];
  for (const feature of features) checkParts(feature);
  const all = <Part>(pick: (feature: Feature) => readonly Part[] | undefined) =>
    features.flatMap((feature) => pick(feature) ?? []);
  const actors = byName(
    'Actor',
    all((feature) => feature.actors),
    nameOf,
  );
  const projections = byName(
    'Projection',
    all((feature) => feature.projections),
    nameOf,
  );
  byName('Webhook', config.webhooks ?? [], nameOf);
  byName('Sink', config.sinks ?? [], nameOf);
  for (const { name, sources } of projections.values()) {
    const stranger = Object.values(sources).find(({ actorType }) => !actors.has(actorType));
    if (stranger) {
      throw new DefinitionError(
        `Projection "${name}"`,
        `it follows "${stranger.actorType}"`,
        'List that actor in a feature of the config.',
      );
    }
  }
  const userData = [...new Set(all((feature) => feature.userData))];
  for (const { source } of userData.filter(({ source }) => !actors.has(source.actorType))) {
    throw new DefinitionError(`The user data of "${source.actorType}"`, 'no feature has that actor', 'List it in one.');
  }

  return {
    config: withDefaults(config),
    features,
    actors,
    projections,
    consumers: byName(
      'Consumer',
      all((feature) => feature.consumers),
      nameOf,
    ),
    channels: byName(
      'Channel rule',
      all((feature) => feature.channels),
      ({ kind }) => kind,
    ),
    routes: [
      ...byName(
        'Route',
        all((feature) => feature.routes),
        ({ method, path }) => `${method} ${path.replaceAll(/:\w+/g, ':')}`,
      ).values(),
    ],
    checks: [...new Set([...all((feature) => feature.checks), ...all((feature) => feature.finalChecks)])],
    metrics: [
      ...byName(
        'Metric',
        [...all((feature) => feature.metrics), ...[...actors.values()].flatMap((actor) => actor.metrics)],
        nameOf,
      ).values(),
    ],
    userData,
    migrations: features.flatMap(({ name, migrations }) =>
      migrations ? [{ name: name.toLowerCase(), folder: migrations }] : [],
    ),
  };
}
