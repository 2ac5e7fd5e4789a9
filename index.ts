// The public API. Hubbub's own features use nothing else.
export { type Static, type TSchema, Type } from 'typebox';
export {
  type Config,
  type ConfigurableFeature,
  defineConfig,
  defineConfigurableFeature,
  defineFeature,
  defineMetric,
  type Feature,
} from './cli/define-feature.ts';
export {
  type ChannelRule,
  type Check,
  defineRoute,
  defineWrite,
  type PendingEvent,
  type Route,
  type RouteRequest,
  type WriteRequest,
} from './ingress/define-route.ts';
export type { NodeServices } from './ingress/node-services.ts';
export { signToken } from './ingress/tokens.ts';
export type { Addressed, Source } from './platform/actor-type.ts';
export type { Database, Sql } from './platform/database/database.ts';
export { prepared } from './platform/database/prepared.ts';
export { DefinitionError } from './platform/errors.ts';
export { closed, compileCheck, Key } from './platform/schema.ts';
export { StartupError } from './platform/startup-error.ts';
export type { ChannelEvent } from './platform/store/channels.ts';
export { readSource } from './platform/store/entries.ts';
export type { Logger } from './platform/telemetry/logger.ts';
export type { Metric } from './platform/telemetry/measurements.ts';
export type { Page, View } from './platform/view.ts';
export type { ActorContext, Entries, Recipient } from './processor/actor-context.ts';
export { type Actor, collection, defineActor } from './processor/define-actor.ts';
export { type UserData, type UserEntry, userActor, userEntries } from './processor/define-user-data.ts';
export {
  defineBatchedEffect,
  defineEffect,
  type Effect,
  type EffectFailure,
  type EffectRequest,
  FinalError,
} from './processor/effects/define-effect.ts';
export { signedHeaders } from './processor/effects/webhooks.ts';
export { type Change, defineProjection, type Output, type Projection } from './projections/define-projection.ts';
export { defineView } from './projections/define-view.ts';
export type { Caller, Outcome, Role } from './protocol/envelope.ts';
export { Problem, problem } from './protocol/errors.ts';
export { rootIdOf } from './protocol/ids.ts';
export { findFault } from './protocol/plain-data.ts';
