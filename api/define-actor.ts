import type { Static } from 'typebox';
import { compileCheck } from '../platform/schema.ts';
import type { EffectFailure } from '../store/delivery.ts';
import type { Source } from '../store/entries.ts';
import { STATE } from '../store/entries.ts';
import type {
  ActorContext,
  Collections,
  Effects,
  InputOf,
  Recipient,
  ResultOf,
  Schemas,
  ValueOf,
} from './actor-context.ts';
import type { ActorType, Addressed, MessageType, Senders } from './actor-type.ts';
import { checkDefinition } from './check-definition.ts';
import type { Effect } from './define-effect.ts';
import type { EndingIn, Upgrades } from './upgrades.ts';
import { sourceOf } from './upgrades.ts';

export const DEFAULT_PARKED_LIMIT = 100_000;

export interface ActorDefinition<
  State,
  Kept extends Collections,
  Messages extends Schemas,
  Calls extends Effects,
  Given = Upgrades,
> {
  name: string;
  /** Raise it when you change the shape of stored values, add a message or widen a schema. It starts at 1. */
  version?: number;
  /** One for each version from 2 on, under the version that it leads to. */
  upgrades?: Given & NoInfer<EndingIn<Given, State, Kept>>;
  /** The state of an actor that has never changed. */
  state?: () => State;
  collections?: Kept;
  messages: {
    [Name in keyof Messages]: {
      schema: Messages[Name];
      /** Who may post it to /v1/actors. Without this, nobody may. */
      allow?: Senders;
      summary?: string;
      /** It passes a hold instead of waiting. */
      interrupt?: boolean;
      handle(context: ActorContext<State, Kept, Messages, Calls>, payload: Static<Messages[Name]>): void;
    };
  };
  effects?: {
    [Name in keyof Calls]: {
      call: Calls[Name];
      done?(
        context: ActorContext<State, Kept, Messages, Calls>,
        result: ResultOf<Calls[Name]>,
        input: InputOf<Calls[Name]>,
      ): void;
      /** Runs after the last attempt. The effect also becomes a dead letter, which only a redrive by its id repeats. */
      failed?(
        context: ActorContext<State, Kept, Messages, Calls>,
        failure: EffectFailure,
        input: InputOf<Calls[Name]>,
      ): void;
    };
  };
  /** Deletes the actor once it has applied no message for this long. */
  expireAfterMs?: number;
  /** Messages past this many waiting ones become dead letters. */
  parkedLimit?: number;
}

export type Handler = (context: ActorContext, payload: unknown, input?: unknown) => unknown;

/** What the processor runs. */
export interface RunnableActor extends ActorType {
  readonly state: Source;
  readonly collections: Collections;
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly effects: ReadonlyMap<string, { call: Effect<unknown, unknown>; done?: Handler; failed?: Handler }>;
  readonly expireAfterMs: number | undefined;
  readonly parkedLimit: number;
  initialState(): unknown;
}

export interface Actor<State, Kept extends Collections, Messages extends Schemas>
  extends RunnableActor,
    Recipient<Messages> {
  readonly state: Source<State>;
  readonly collections: { readonly [Name in keyof Kept]: Source<ValueOf<Kept[Name]>> };
  /** Addresses a message, for a write route to return. */
  to<Name extends keyof Messages & string>(key: string, message: Name, payload: Static<Messages[Name]>): Addressed;
}

/** Declares a keyed collection of such values. */
export function collection<Value>(): Source<Value> {
  // Only the type is used: defineActor makes the real source, once it knows the names.
  return {} as Source<Value>;
}

type None = Record<never, never>;

export function defineActor<
  Messages extends Schemas,
  State = None,
  Kept extends Collections = None,
  Calls extends Effects = None,
  Given extends Upgrades = Upgrades,
>(typed: ActorDefinition<State, Kept, Messages, Calls, Given>): Actor<State, Kept, Messages> {
  const definition = typed as unknown as ActorDefinition<unknown, Collections, Schemas, Effects>;
  checkDefinition(definition);
  const { name, version = 1, upgrades = {} } = definition;
  const messages = Object.entries(definition.messages);
  const collectionNames = Object.keys(definition.collections ?? {});

  const actor: Actor<unknown, Collections, Schemas> = {
    name,
    version,
    schemas: Object.fromEntries(messages.map(([message, { schema }]) => [message, schema])),
    messages: new Map<string, MessageType>(
      messages.map(([message, { schema, allow, summary, interrupt = false }]) => [
        message,
        { schema, allow, summary, interrupt, check: compileCheck(schema) },
      ]),
    ),
    handlers: new Map(messages.map(([message, { handle }]) => [message, handle as Handler])),
    effects: new Map(Object.entries(definition.effects ?? {})) as unknown as RunnableActor['effects'],
    state: sourceOf(name, version, STATE, upgrades),
    collections: Object.fromEntries(collectionNames.map((kept) => [kept, sourceOf(name, version, kept, upgrades)])),
    expireAfterMs: definition.expireAfterMs,
    parkedLimit: definition.parkedLimit ?? DEFAULT_PARKED_LIMIT,
    initialState: definition.state ?? (() => ({})),
    to: (key, message, payload) => ({ actor, key, message, payload }),
  };
  return actor as unknown as Actor<State, Kept, Messages>;
}
