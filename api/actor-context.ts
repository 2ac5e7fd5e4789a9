// The types that an adopter's handlers see.

import type { Static, TSchema } from 'typebox';
import type { Labels, Metric } from '../platform/telemetry/measurements.ts';
import type { Caller } from '../protocol/envelope.ts';
import type { ChannelEvent } from '../store/channels.ts';
import type { Source } from '../store/entries.ts';
import type { Effect } from './define-effect.ts';

export type Schemas = Record<string, TSchema>;
export type Collections = Record<string, Source>;
export type Effects = Record<string, Effect<never, unknown>>;
export type ValueOf<Of> = Of extends Source<infer Value> ? Value : never;
export type InputOf<Of> = Of extends Effect<infer Input, unknown> ? Input : never;
export type ResultOf<Of> = Of extends Effect<never, infer Result> ? Result : never;

/** Whatever takes these messages. */
export interface Recipient<Messages extends Schemas> {
  readonly schemas: Messages;
}

/** A keyed collection. `get` gives a copy, so a change to it counts only after `set`. */
export interface Entries<Value> {
  get(key: string): Value | undefined;
  has(key: string): boolean;
  set(key: string, value: Value): void;
  delete(key: string): void;
}

/**
 * Valid only until the handler returns. Its methods record intents, which commit together or not at all.
 * A handler may run more than once for one message, so it must touch nothing but its context.
 */
export interface ActorContext<
  State = unknown,
  Kept extends Collections = Collections,
  Messages extends Schemas = Schemas,
  Calls extends Effects = Effects,
> {
  readonly key: string;
  /** Change it in place, or assign a new value. */
  state: State;
  readonly entries: { readonly [Name in keyof Kept]: Entries<ValueOf<Kept[Name]>> };
  /** When this batch began, in milliseconds since 1970. */
  readonly now: number;
  /** When the message was accepted or sent. After an outage it is well before `now`. */
  readonly acceptedAt: number;
  /** Who sent the event. Sends, timers and effects' results have none, and reading it there throws. */
  readonly caller: Caller;
  readonly hasCaller: boolean;
  /** What checks stamped on the event when it was accepted. */
  readonly rules: Readonly<Record<string, unknown>>;

  /** 32 hex digits, the same each time this message runs. */
  newId(): string;
  /** Sets the outcome's result. */
  reply(result: unknown): void;
  /** Ends the turn, discards all that it did, and gives the outcome `rejected`. Any message but an event becomes a dead letter. */
  reject(code: string, message: string): never;
  publish(channel: string, event: ChannelEvent): void;
  /**
   * Tells webhooks and sinks, as `publish` does, but no sockets. It costs nothing if none of them wants that kind.
   * While the event waits, the erasure of `userId` removes it. By default that is whoever caused this turn.
   */
  emit(channel: string, event: ChannelEvent, userId?: string): void;
  send<Theirs extends Schemas, Name extends keyof Theirs & string>(
    actor: Recipient<Theirs>,
    key: string,
    message: Name,
    payload: NoInfer<Static<Theirs[Name]>>,
  ): void;
  /** Delivers the message to this actor at that time. Setting a name again moves its timer. */
  setTimer<Name extends keyof Messages & string>(
    name: string,
    dueAt: number,
    message: Name,
    payload: Static<Messages[Name]>,
    /** With `waitsForConsumers`, it also waits until every consumer's records up to that time have had their turns. */
    options?: { waitsForConsumers?: boolean },
  ): void;
  cancelTimer(name: string): void;
  /** Runs the effect after the commit. With `hold`, later messages wait until it has ended. */
  start<Name extends keyof Calls & string>(
    effect: Name,
    input: InputOf<Calls[Name]>,
    options?: { hold?: boolean },
  ): void;
  /** Ends every hold. The effects go on, and their results still arrive. */
  release(): void;
  /** After this turn, deletes the actor with its entries and timers. */
  destroy(): void;
  /** Recorded once the turn has committed. */
  measure(metric: Metric, labels?: Labels, value?: number): void;
}
