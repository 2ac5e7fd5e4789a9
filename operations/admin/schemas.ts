// The admin API's answers. The CLI takes its types from here.

import { type Static, type TSchema, Type } from 'typebox';
import { traceIdOf } from '../../protocol/traceparent.ts';
import type { Delivery } from '../../store/delivery.ts';
import { StreamSchema } from './stream-status.ts';

const Count = Type.Integer();
const Text = Type.String();
const Time = Type.String({ format: 'date-time' });
const Nullable = <Schema extends TSchema>(schema: Schema) => Type.Union([schema, Type.Null()]);
const Anything = Type.Unknown();

export const ADMIN = { allow: ['admin'], group: 'admin' } as const;

/** An actor may set a timer for later than a Date can hold. */
export const isoTime = (epochMs: number): string =>
  new Date(Math.max(-8.64e15, Math.min(epochMs, 8.64e15))).toISOString();

export const listQuery = {
  limit: Type.Integer({ minimum: 1, maximum: 100, default: 20 }),
  cursor: Type.Optional(Type.String({ maxLength: 2048, description: "The last page's nextCursor." })),
};
export const ListOf = <Item extends TSchema>(item: Item) =>
  Type.Object({ items: Type.Array(item), nextCursor: Nullable(Text) });

export interface List<Item> {
  items: Item[];
  nextCursor: string | null;
}

const Drift = Type.Object({
  table: Text,
  missingCount: Count,
  unexpectedCount: Count,
  missing: Type.Array(Anything),
  unexpected: Type.Array(Anything),
});

export const ProjectionSchema = Type.Object(
  {
    name: Text,
    version: Count,
    liveVersion: Count,
    liveCopy: Count,
    isAbandoned: Type.Boolean(),
    lagChanges: Count,
    lagSeconds: Type.Number(),
    error: Nullable(Text),
    fill: Nullable(
      Type.Object({
        copy: Count,
        purpose: Type.Enum(['rebuild', 'verify']),
        scannedEntries: Count,
        estimatedEntries: Count,
      }),
    ),
    verification: Nullable(Type.Object({ copy: Count, at: Nullable(Time), drift: Type.Array(Drift) })),
    rebuiltAt: Nullable(Time),
  },
  { title: 'Projection' },
);

export const StatusSchema = Type.Object({
  nodes: Type.Array(
    Type.Object({
      name: Text,
      release: Text,
      roles: Type.Array(Text),
      workers: Type.Array(Type.Object({ name: Text, partitions: Type.Array(Count), queuedCount: Count })),
    }),
  ),
  partitions: Type.Array(
    Type.Object({
      partition: Count,
      owner: Nullable(Text),
      nextOffset: Count,
      backlog: Nullable(Type.Integer({ description: 'Events that wait in the log. Null if it cannot be reached.' })),
      mail: Type.Integer({ description: 'Messages between actors, and redriven ones, that wait.' }),
      lagSeconds: Nullable(Type.Number()),
    }),
  ),
  projections: Type.Array(ProjectionSchema),
  streams: Type.Array(StreamSchema),
  counts: Type.Object({ timers: Count, effects: Count, parked: Count, deadLetters: Count }),
});

const Message = Type.Object(
  {
    id: Text,
    kind: Text,
    message: Text,
    payload: Anything,
    callerId: Nullable(Text),
    acceptedAt: Time,
    traceId: Nullable(Text),
  },
  { title: 'Delivery' },
);

export function describeDelivery({ id, kind, message, payload, caller, acceptedAt, traceparent }: Delivery) {
  const traceId = traceparent ? traceIdOf(traceparent) : null;
  return { id, kind, message, payload, callerId: caller?.id ?? null, acceptedAt: isoTime(acceptedAt), traceId };
}

const Some = <Item extends TSchema>(item: Item) => Type.Object({ count: Count, first: Type.Array(item) });

export const ActorSchema = Type.Object(
  {
    type: Text,
    key: Text,
    partition: Count,
    version: Nullable(Count),
    state: Anything,
    holds: Type.Array(Text, { description: 'The ids of the effects that hold its later messages.' }),
    isDeleting: Type.Boolean(),
    timers: Some(Type.Object({ name: Text, dueAt: Time, delivery: Nullable(Message) })),
    effects: Some(Type.Object({ dueAt: Time, failures: Count, delivery: Message })),
    parked: Some(Type.Object({ isUrgent: Type.Boolean(), delivery: Message })),
  },
  { title: 'Actor' },
);

export const EntrySchema = Type.Object({ collection: Text, key: Text, version: Count, value: Anything });

export const DeadLetterSchema = Type.Object(
  {
    id: Text,
    partition: Count,
    failedAt: Time,
    code: Text,
    error: Text,
    traceId: Nullable(Text),
    actor: Nullable(Text),
    key: Nullable(Text),
    message: Nullable(Text),
    isHandled: Type.Boolean({ description: 'An effect whose `failed` has run. Only a redrive by id calls it again.' }),
  },
  { title: 'DeadLetter' },
);

export const WholeDeadLetterSchema = Type.Object({
  ...DeadLetterSchema.properties,
  stack: Nullable(Text),
  delivery: Nullable(Message),
  raw: Nullable(Type.String({ description: 'In base64, the bytes that did not decode.' })),
});

export const DeadLetterCountSchema = Type.Object({
  count: Count,
  handledCount: Type.Integer({ description: 'Those among them that only a redrive by id calls again.' }),
  upTo: Type.String({ description: 'The highest id among them, or 0.' }),
});

export const StepSchema = Type.Object(
  {
    count: Count,
    keptCount: Type.Integer({
      description: 'Those that stay: they still do not decode, or are handled and were not named by id.',
    }),
    nextCursor: Nullable(Type.String({ description: 'Send the same request with this cursor to go on.' })),
  },
  { title: 'DeadLetterStep' },
);

export const EventSchema = Type.Object({
  id: Text,
  partition: Nullable(Count),
  status: Type.Enum(['unknown', 'parked', 'applied', 'rejected', 'failed'], {
    description: 'Unknown: it is still in the log, its outcome has expired, or it was never sent.',
  }),
  result: Type.Optional(Anything),
  error: Type.Optional(Type.Object({ code: Text, message: Text })),
  traceId: Nullable(Text),
  deadLetter: Nullable(DeadLetterSchema),
});

export const ActivitySchema = Type.Object({
  at: Time,
  acceptedPerSecond: Type.Number(),
  handledPerSecond: Type.Number({ description: "Events, and also actors' messages, timers and results of effects." }),
  failedPerSecond: Type.Number(),
  visibleMedianMs: Nullable(Type.Number({ description: 'From accept to projected row. Null if none was projected.' })),
  visibleP99Ms: Nullable(Type.Number()),
  backlog: Nullable(Count),
});

export const ConsoleSchema = Type.Object({
  user: Type.Object({ id: Text, name: Nullable(Text), roles: Type.Array(Text) }),
  features: Type.Array(Text),
  actorTypes: Type.Array(Text, { description: 'Empty without the role admin.' }),
  jaegerUrl: Nullable(Text),
});

export type ActivitySample = Static<typeof ActivitySchema>;
export type Status = Static<typeof StatusSchema>;
export type ProjectionReport = Static<typeof ProjectionSchema>;
export type ActorReport = Static<typeof ActorSchema>;
export type EntryReport = Static<typeof EntrySchema>;
export type DeadLetterSummary = Static<typeof DeadLetterSchema>;
export type WholeDeadLetter = Static<typeof WholeDeadLetterSchema>;
export type DeadLetterCount = Static<typeof DeadLetterCountSchema>;
export type StepReport = Static<typeof StepSchema>;
export type EventReport = Static<typeof EventSchema>;
