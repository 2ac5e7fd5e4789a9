// Turns one record of a consumer's topic into a message, through the adopter's code.

import { isUtf8 } from 'node:buffer';
import { runInNewContext } from 'node:vm';
import { Clean } from 'typebox/value';
import type { ActorType } from '../../api/actor-type.ts';
import type { ConsumedRecord, Consumer } from '../../api/define-consumer.ts';
import { toError } from '../../platform/errors.ts';
import type { TopicRecord } from '../../platform/log/topic.ts';
import { decode, encode } from '../../protocol/codec.ts';
import { ENVELOPE_VERSION, MAX_ENVELOPE_BYTES, MAX_USER_ID_BYTES } from '../../protocol/envelope.ts';
import { findFault, findJsonFault, keyProblem } from '../../protocol/plain-data.ts';
import { isTraceparent } from '../../protocol/traceparent.ts';
import type { Delivery, Failure } from '../../store/delivery.ts';

/** A smaller record's message is not measured, which would double the cost of encoding. */
const MEASURED_FROM_BYTES = 4096;

export interface Reading {
  consumer: Consumer;
  actors: ReadonlyMap<string, ActorType>;
  now: number;
}

const invalid = (message: string): Failure => ({ code: 'invalid_payload', message });

function parseJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new Error('It is not UTF-8.');
  return JSON.parse(bytes.toString());
}

function present({ key, timestamp, headers }: TopicRecord, value: unknown, now: number): ConsumedRecord<unknown> {
  const texts: Record<string, string> = {};
  for (const name in headers) texts[name] = String([headers[name]].flat().at(-1) ?? '');
  return {
    key: key?.toString(isUtf8(key) && !key.includes(0) ? 'utf8' : 'hex') ?? null,
    rawKey: key,
    value,
    timestamp: timestamp < 0 ? now : timestamp,
    headers: texts,
  };
}

function address(record: ConsumedRecord<unknown>, id: string, { consumer, actors, now }: Reading) {
  const addressed = consumer.event(record);
  if (!addressed) return undefined;
  const { key, message, payload, callerId } = addressed;
  const actor = actors.get(addressed.actor?.name);
  const type = actor?.messages.get(message);
  if (!actor || !type) {
    const remedy = 'Return actor.to(key, message, payload), for an actor that a feature lists.';
    return { code: 'unknown_message', message: `No actor takes its message. ${remedy}` } satisfies Failure;
  }
  const badKey = keyProblem(key);
  if (badKey) return invalid(`The actor's key ${badKey}.`);
  const badCaller = callerId !== undefined && keyProblem(callerId, MAX_USER_ID_BYTES);
  if (badCaller) return invalid(`callerId ${badCaller}.`);
  const fault = findFault(payload) ?? type.check(payload);
  if (fault) return invalid(`payload${fault.path} ${fault.problem}.`);
  const { traceparent } = record.headers;
  return {
    v: ENVELOPE_VERSION,
    kind: 'record',
    id,
    actor: actor.name,
    key,
    message,
    payload,
    acceptedAt: Math.min(record.timestamp, now),
    caller: callerId === undefined ? undefined : { id: callerId, roles: [] },
    actorVersion: actor.version,
    traceparent: isTraceparent(traceparent) ? traceparent : undefined,
  } satisfies Delivery;
}

/** Undefined for a record that is skipped. */
export function readRecord(record: TopicRecord, id: string, reading: Reading): Delivery | Failure | undefined {
  const { consumer, now } = reading;
  let value: unknown = null;
  try {
    if (record.value) value = (consumer.decode ?? parseJson)(record.value);
  } catch (error) {
    return { code: 'undecodable', message: `Its value cannot be decoded: ${toError(error).message}` };
  }
  try {
    // A rounded number matters only in a property that the schema lists.
    const isSuspect = !consumer.decode && findJsonFault(value);
    const fault = consumer.check(value) ?? (isSuspect && findJsonFault(Clean(consumer.schema, structuredClone(value))));
    if (fault) return record.value ? invalid(`value${fault.path} ${fault.problem}.`) : undefined;
    const read = address(present(record, value, now), id, reading);
    const isTooLarge = (record.value?.length ?? 0) >= MEASURED_FROM_BYTES && encode(read).length > MAX_ENVELOPE_BYTES;
    return isTooLarge ? invalid(`Its message is over ${MAX_ENVELOPE_BYTES} bytes.`) : read;
  } catch (error) {
    const { message, stack } = toError(error);
    return { code: 'handler_threw', message, stack };
  }
}

interface KeptRecord {
  consumer: string;
  id: string;
  record: TopicRecord;
}

/** The `raw` of a bad record's dead letter. The record is wrapped, so that a redrive never takes it for an envelope. */
export const keepRecord = (kept: KeptRecord): Buffer => encode(kept);

/** For a redrive, which runs where no watchdog does. Undefined unless the bytes are a kept record that now gives a message. */
export function readRecordAgain(
  raw: Buffer,
  consumer: Consumer | undefined,
  { timeoutMs, ...reading }: Omit<Reading, 'consumer'> & { timeoutMs: number },
): Delivery | undefined {
  if (!consumer) return undefined;
  try {
    const { id, record } = decode<KeptRecord>(raw);
    const read = () => readRecord(record, id, { ...reading, consumer });
    const result: ReturnType<typeof read> = runInNewContext('read()', { read }, { timeout: timeoutMs });
    return result && 'kind' in result ? result : undefined;
  } catch {
    return undefined;
  }
}
