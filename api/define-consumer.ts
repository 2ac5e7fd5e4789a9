import { isAsyncFunction } from 'node:util/types';
import type { Static, TSchema } from 'typebox';
import { checkKeys, checkName, DefinitionError } from '../platform/errors.ts';
import { TOPIC_NAME } from '../platform/log/topic.ts';
import { compileCheck, type SchemaCheck } from '../platform/schema.ts';
import type { Addressed } from './actor-type.ts';

export interface ConsumedRecord<Value> {
  /** The key as text, or in hex if it is not UTF-8 or holds NUL. Null if the record has none. */
  key: string | null;
  rawKey: Buffer | null;
  value: Value;
  /** The record's own time, in milliseconds since 1970. */
  timestamp: number;
  /** As text. Of a repeated header, the last. */
  headers: Record<string, string>;
}

export interface ConsumerDefinition<Schema extends TSchema> {
  /** Its offsets are stored under this name, so a consumer with a new name starts afresh. */
  name: string;
  topic: string;
  /** Where a new consumer starts. */
  from: 'earliest' | 'latest';
  /** Other properties than it lists are let in. A record without a value is skipped, unless it allows null. */
  schema: Schema;
  /** For values that are not JSON. */
  decode?(value: Buffer): unknown;
  /** Gives the message, made by `actor.to(…)`, or nothing to skip the record. It may run more than once. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a function that returns nothing on some paths must be allowed
  event(record: ConsumedRecord<Static<Schema>>): (Addressed & { callerId?: string }) | undefined | null | void;
}

export interface Consumer<Schema extends TSchema = TSchema> extends ConsumerDefinition<Schema> {
  readonly check: SchemaCheck;
}

/** Reads a Kafka topic, and delivers each record exactly once as a message to an actor. */
export function defineConsumer<Schema extends TSchema>(definition: ConsumerDefinition<Schema>): Consumer<Schema> {
  const { name, topic, from, schema, decode, event } = definition;
  const subject = `Consumer "${name}"`;
  const ensure = (holds: unknown, problem: string, remedy: string) => {
    if (!holds) throw new DefinitionError(subject, problem, remedy);
  };
  checkName(subject, name);
  checkKeys(subject, definition, 'name topic from schema decode event');
  ensure(
    typeof topic === 'string' && TOPIC_NAME.test(topic),
    `its topic is ${JSON.stringify(topic)}`,
    'Use up to 249 letters, digits, dots, dashes and underscores.',
  );
  ensure(
    from === 'earliest' || from === 'latest',
    `it starts from ${JSON.stringify(from)}`,
    "Write from: 'earliest' to read what the topic holds, or 'latest' for new records only.",
  );
  ensure(schema && typeof schema === 'object', 'it has no schema', 'Add schema: Type.Object({ … }).');
  for (const [label, part] of Object.entries({ event, ...(decode !== undefined && { decode }) })) {
    ensure(typeof part === 'function', `${label} is not a function`, `Write ${label}: (…) => ….`);
    ensure(!isAsyncFunction(part), `${label} is async`, "Make it synchronous, and move calls into an actor's effect.");
  }
  return { ...definition, check: compileCheck(schema) };
}
