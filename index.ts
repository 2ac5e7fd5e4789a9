// The public API. Hubbub's own features use nothing else.
export { type Static, type TSchema, Type } from 'typebox';
export type { ActorContext, Entries, Recipient, ScanOptions, Schedule } from './api/actor-context.ts';
export type { Addressed, Senders } from './api/actor-type.ts';
export { type Actor, collection, defineActor } from './api/define-actor.ts';
export { type ConsumedRecord, type Consumer, defineConsumer } from './api/define-consumer.ts';
export {
  defineBatchedEffect,
  defineEffect,
  type Effect,
  type EffectRequest,
  FinalError,
} from './api/define-effect.ts';
export {
  type Config,
  type ConfigurableFeature,
  defineConfig,
  defineConfigurableFeature,
  defineFeature,
  defineMetric,
  type Feature,
} from './api/define-feature.ts';
export { type Change, defineProjection, type Output, type Projection } from './api/define-projection.ts';
export {
  type ChannelRule,
  type Check,
  defineRoute,
  defineWrite,
  type PendingEvent,
  type Route,
  type RouteRequest,
  type WriteRequest,
} from './api/define-route.ts';
export { type UserData, type UserEntry, userActor, userEntries } from './api/define-user-data.ts';
export { defineView } from './api/define-view.ts';
export type { MinorWork, NodeServices } from './api/node-services.ts';
export { signToken } from './ingress/http/tokens.ts';
export { Batcher } from './platform/batcher.ts';
export type { Database, Sql } from './platform/database/database.ts';
export { prepared } from './platform/database/prepared.ts';
export { DefinitionError } from './platform/errors.ts';
export { groupBy } from './platform/maps.ts';
export { closed, compileCheck, Key } from './platform/schema.ts';
export { StartupError } from './platform/startup-error.ts';
export type { Logger } from './platform/telemetry/logger.ts';
export type { Metric } from './platform/telemetry/measurements.ts';
export { signedHeaders } from './processor/effects/webhooks.ts';
export type { Caller, Outcome, Role } from './protocol/envelope.ts';
export { Problem, problem } from './protocol/errors.ts';
export { rootIdOf } from './protocol/ids.ts';
export { findFault, keyProblem } from './protocol/plain-data.ts';
export type { ChannelEvent } from './store/channels.ts';
export type { EffectFailure, SendFailure } from './store/delivery.ts';
export { readSource, type Source } from './store/entries.ts';
export { hasReached, type Mark } from './store/marks.ts';
export type { Page, View } from './store/view.ts';
