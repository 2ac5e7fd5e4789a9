import type { Static, TSchema } from 'typebox';
import { compileCheck, type SchemaCheck } from '../platform/schema.ts';
import type { Metric } from '../platform/telemetry/measurements.ts';
import type { EffectFailure, SendFailure } from '../store/delivery.ts';
import type { Source } from '../store/entries.ts';
import { STATE } from '../store/entries.ts';
import type {
  ActorContext,
  Collections,
  Described,
  Effects,
  InputOf,
  Recipient,
  ResultOf,
  Schemas,
  ValueOf,
} from './actor-context.ts';
import type { ActorType, Addressed, MessageType, Senders } from './actor-type.ts';
import { checkDefinition, valueSchemasOf } from './check-definition.ts';
import type { Effect } from './define-effect.ts';
import type { EndingIn, Upgrades } from './upgrades.ts';
import { sourceOf } from './upgrades.ts';

export const DEFAULT_PARKED_LIMIT = 100_000;

type None = Record<never, never>;
type AnswersOf<Asked extends Schemas, Got> = {
  [Name in keyof Asked]: { payload: Static<Asked[Name]>; result: Described<Got, Name> };
};
/** With a schema, the state has the schema's type. */
type StateOf<Initial, Shape> = [Shape] extends [never] ? Initial : Shape extends TSchema ? Static<Shape> : Initial;

interface MessageDefinition<Schema extends TSchema, Context> {
  schema: Schema;
  /** Who may post it to /v1/actors. Without this, nobody may. */
  allow?: Senders;
  summary?: string;
  /** It passes a hold instead of waiting. */
  interrupt?: boolean;
  handle(context: Context, payload: Static<Schema>): void;
}

interface EffectDefinition<Call, Context> {
  call: Call;
  done?(context: Context, result: ResultOf<Call>, input: InputOf<Call>): void;
  /** Runs after the last attempt. The effect also becomes a dead letter, which only a redrive by its id repeats. */
  failed?(context: Context, failure: EffectFailure, input: InputOf<Call>): void;
}

/** Exactly one of the two runs for a send, once. `key` is the receiver's. */
interface AnswerDefinition<Schema extends TSchema, Result, Context> {
  /** Of the payload that was sent. */
  schema: Schema;
  done?(context: Context, result: Result, payload: Static<Schema>, key: string): void;
  /** Without it, a send that is rejected becomes a dead letter. */
  failed?(context: Context, failure: SendFailure, payload: Static<Schema>, key: string): void;
}

/** Apart from the rest, since TypeScript infers one type from each mapping. */
type WithResults<Results> = {
  [Name in keyof Results]: {
    /** The schema of the reply. */
    result?: Results[Name];
  };
};

export interface ActorDefinition<
  Initial,
  Kept extends Collections,
  Messages extends Schemas,
  Calls extends Effects,
  Given = Upgrades,
  Results = Schemas,
  Asked extends Schemas = Schemas,
  Got = Schemas,
  Shape = TSchema,
> {
  name: string;
  /** Raise it when you change the shape of stored values, add a message or an answer, or widen a schema. It starts at 1. */
  version?: number;
  /** One for each version from 2 on, under the version that it leads to. */
  upgrades?: Given & NoInfer<EndingIn<Given, StateOf<Initial, Shape>, Kept>>;
  /** The state of an actor that has never changed. */
  state?: (() => Initial) & NoInfer<() => StateOf<unknown, Shape>>;
  /** Checked whenever a turn changes the state. */
  stateSchema?: Shape;
  collections?: Kept;
  messages: WithResults<Results> & {
    [Name in keyof Messages]: MessageDefinition<
      Messages[Name],
      ActorContext<StateOf<Initial, Shape>, Kept, Messages, Calls, AnswersOf<Asked, Got>, Described<Results, Name>>
    >;
  };
  effects?: {
    [Name in keyof Calls]: EffectDefinition<
      Calls[Name],
      ActorContext<StateOf<Initial, Shape>, Kept, Messages, Calls, AnswersOf<Asked, Got>>
    >;
  };
  /** What to do with the reply to a send, or with its rejection. */
  answers?: WithResults<Got> & {
    [Name in keyof Asked]: AnswerDefinition<
      Asked[Name],
      Described<Got, Name>,
      ActorContext<StateOf<Initial, Shape>, Kept, Messages, Calls, AnswersOf<Asked, Got>>
    >;
  };
  /** Metrics that its handlers record, which then need not be listed in a feature. */
  metrics?: readonly Metric[];
  /** Deletes the actor once it has applied no message for this long. */
  expireAfterMs?: number;
  /** Messages past this many waiting ones become dead letters. */
  parkedLimit?: number;
}

export type Handler = (context: ActorContext, payload: unknown, input?: unknown, key?: string) => unknown;

/** What the processor runs. */
export interface RunnableActor extends ActorType {
  readonly state: Source;
  readonly collections: Collections;
  readonly handlers: ReadonlyMap<string, Handler>;
  readonly effects: ReadonlyMap<string, { call: Effect<unknown, unknown>; done?: Handler; failed?: Handler }>;
  readonly answers: ReadonlyMap<
    string,
    { check: SchemaCheck; checkResult: SchemaCheck | undefined; done?: Handler; failed?: Handler }
  >;
  /** By collection, or `$state`. Only those that have a schema. */
  readonly valueChecks: ReadonlyMap<string, SchemaCheck>;
  readonly metrics: readonly Metric[];
  readonly expireAfterMs: number | undefined;
  readonly parkedLimit: number;
  initialState(): unknown;
}

export interface Actor<State, Kept extends Collections, Messages extends Schemas, Results = unknown>
  extends RunnableActor,
    Recipient<Messages, Results> {
  readonly state: Source<State>;
  readonly collections: { readonly [Name in keyof Kept]: Source<ValueOf<Kept[Name]>> };
  /** Addresses a message, for a write route to return. */
  to<Name extends keyof Messages & string>(key: string, message: Name, payload: Static<Messages[Name]>): Addressed;
}

/** Declares a keyed collection. With a schema, each value that is set is checked against it. */
export function collection<Value>(): Source<Value>;
export function collection<Schema extends TSchema>(schema: Schema): Source<Static<Schema>>;
export function collection(schema?: TSchema): unknown {
  // defineActor makes the real source, once it knows the names.
  return { schema };
}

export function defineActor<
  Messages extends Schemas,
  State = None,
  Kept extends Collections = None,
  Calls extends Effects = None,
  Given extends Upgrades = Upgrades,
  Results = None,
  Asked extends Schemas = None,
  Got = None,
  Shape extends TSchema = never,
>(
  typed: ActorDefinition<State, Kept, Messages, Calls, Given, Results, Asked, Got, Shape>,
): Actor<StateOf<State, Shape>, Kept, Messages, Results> {
  const definition = typed as unknown as ActorDefinition<unknown, Collections, Schemas, Effects>;
  checkDefinition(definition);
  const { name, version = 1, upgrades = {} } = definition;
  const messages = Object.entries(definition.messages);
  const answers = Object.entries(definition.answers ?? {});
  const collectionNames = Object.keys(definition.collections ?? {});

  const actor: Actor<unknown, Collections, Schemas> = {
    name,
    version,
    schemas: Object.fromEntries(messages.map(([message, { schema }]) => [message, schema])),
    results: Object.fromEntries(messages.map(([message, { result }]) => [message, result])),
    messages: new Map<string, MessageType>(
      messages.map(([message, { schema, result, allow, summary, interrupt = false }]) => [
        message,
        {
          schema,
          result,
          allow,
          summary,
          interrupt,
          check: compileCheck(schema),
          checkResult: result && compileCheck(result),
        },
      ]),
    ),
    handlers: new Map(messages.map(([message, { handle }]) => [message, handle as Handler])),
    effects: new Map(Object.entries(definition.effects ?? {})) as unknown as RunnableActor['effects'],
    answers: new Map(
      answers.map(([answer, { schema, result, ...handlers }]) => [
        answer,
        {
          ...(handlers as { done?: Handler; failed?: Handler }),
          check: compileCheck(schema),
          checkResult: result && compileCheck(result),
        },
      ]),
    ),
    valueChecks: new Map(valueSchemasOf(definition).map(([source, schema]) => [source, compileCheck(schema)])),
    metrics: definition.metrics ?? [],
    state: sourceOf(name, version, STATE, upgrades),
    collections: Object.fromEntries(collectionNames.map((kept) => [kept, sourceOf(name, version, kept, upgrades)])),
    expireAfterMs: definition.expireAfterMs,
    parkedLimit: definition.parkedLimit ?? DEFAULT_PARKED_LIMIT,
    initialState: definition.state ?? (() => ({})),
    to: (key, message, payload) => ({ actor, key, message, payload }),
  };
  return actor as unknown as Actor<StateOf<State, Shape>, Kept, Messages, Results>;
}
