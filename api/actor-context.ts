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

/** What the schema under this name describes, or unknown if there is none. */
export type Described<Given, Name> = Name extends keyof Given
  ? Given[Name] extends TSchema
    ? Static<Given[Name]>
    : unknown
  : unknown;

/** By the name of an answer: the payload of the sends that it is for, and their result. */
export type Answers = Record<string, { payload: unknown; result: unknown }>;
type Fitting<Awaited extends Answers, Sent> = {
  [Name in keyof Awaited]: Sent extends Awaited[Name] ? Name : never;
}[keyof Awaited];

/** Whatever takes these messages. */
export interface Recipient<Messages extends Schemas, Results = unknown> {
  readonly schemas: Messages;
  /** The schemas of the replies, for the messages that have one. */
  readonly results?: Results;
}

/** Keys are ordered by their bytes in UTF-8. An entry must meet every bound that is given. */
export interface ScanOptions {
  /** The lowest key, also in reverse. */
  from?: string;
  /** Only keys below this one, also in reverse. */
  to?: string;
  prefix?: string;
  /** The last key of the page before. */
  after?: string;
  reverse?: boolean;
  /** 100 by default, and at most 1,000. */
  limit?: number;
}

export interface Schedule {
  /** Five fields, or six with the seconds first. */
  cron: string;
  /** An IANA name, such as `Europe/Berlin`. UTC by default. */
  timeZone?: string;
  /** After an outage it fires for each time that was missed, and not only for the first. */
  catchUp?: boolean;
}

/** A keyed collection. `get` gives a copy, so a change to it counts only after `set`. */
export interface Entries<Value> {
  get(key: string): Value | undefined;
  has(key: string): boolean;
  set(key: string, value: Value): void;
  delete(key: string): void;
  /** In the order of the keys, with all that has been set and deleted so far. */
  scan(options?: ScanOptions): { key: string; value: Value }[];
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
  Awaited extends Answers = Record<never, never>,
  Result = unknown,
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
  /** Sets the result of the outcome, or of the sender's answer. */
  reply(result: Result): void;
  /** Ends the turn, discards all that it did, and gives the outcome `rejected`. If nobody is told of that, the message is a dead letter. */
  reject(code: string, message: string): never;
  publish(channel: string, event: ChannelEvent): void;
  /**
   * Tells webhooks and sinks, as `publish` does, but no sockets. It costs nothing if none of them wants that kind.
   * While the event waits, the erasure of `userId` removes it. By default that is whoever caused this turn, and null is nobody.
   */
  emit(channel: string, event: ChannelEvent, userId?: string | null): void;
  send<Theirs extends Schemas, Results, Name extends keyof Theirs & string>(
    actor: Recipient<Theirs, Results>,
    key: string,
    message: Name,
    payload: NoInfer<Static<Theirs[Name]>>,
    /** Names one of this actor's `answers`, which then gets the reply or the rejection as a later turn. */
    options?: NoInfer<{
      answer: Fitting<Awaited, { payload: Static<Theirs[Name]>; result: Described<Results, Name> }>;
    }>,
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
  /** Delivers the message to this actor at each time of the schedule. The same schedule again leaves the next time as it is. */
  repeat<Name extends keyof Messages & string>(
    name: string,
    schedule: Schedule,
    message: Name,
    payload: Static<Messages[Name]>,
  ): void;
  cancelRepeat(name: string): void;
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
