import { decode } from './codec.ts';
import { findFault, keyProblem } from './plain-data.ts';
import { isTraceparent } from './traceparent.ts';

export const ENVELOPE_VERSION = 1;
export const MAX_ENVELOPE_BYTES = 256 * 1024;
export const MAX_USER_ID_BYTES = 256;
export const ROLES = ['moderator', 'agent', 'service', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** For actors, messages, collections, effects, projections and features. */
export const NAME = /^[a-zA-Z][a-zA-Z0-9_-]{0,47}$/;
const ID = /^[0-9a-f]{32}$/;

export interface Caller {
  id: string;
  name?: string;
  picture?: string;
  roles: readonly Role[];
}

/** One record of the log. docs/protocol.md describes it for other languages. */
export interface Envelope {
  v: typeof ENVELOPE_VERSION;
  /** 32 hex digits. */
  id: string;
  actor: string;
  key: string;
  message: string;
  payload: unknown;
  acceptedAt: number;
  caller?: Caller;
  /** The version of the actor's code that the sender knew. Older code parks the message. */
  actorVersion?: number;
  /** What checks decided when the event was accepted. */
  rules?: Record<string, unknown>;
  traceparent?: string;
  /** Its caller waits for the outcome, so batches gather only briefly. */
  isAwaited?: boolean;
}

export interface Outcome {
  status: 'pending' | 'applied' | 'rejected' | 'failed';
  result?: unknown;
  error?: { code: string; message: string };
}

function check(holds: boolean, field: string, expected: string): asserts holds {
  if (!holds) throw new Error(`The envelope's ${field} ${expected}.`);
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
const isName = (value: unknown): value is string => typeof value === 'string' && NAME.test(value);

function checkPlain(value: unknown, field: string): void {
  const fault = findFault(value);
  if (fault) check(false, field + fault.path, fault.problem);
}

function readCaller(caller: unknown): Caller {
  check(isMap(caller), 'caller', 'must be a map');
  checkPlain(caller, 'caller');
  const idProblem = keyProblem(caller.id, MAX_USER_ID_BYTES);
  check(!idProblem, 'caller.id', idProblem ?? '');
  const roles = caller.roles ?? [];
  const name = caller.name ?? undefined;
  const picture = caller.picture ?? undefined;
  check(Array.isArray(roles), 'caller.roles', 'must be an array');
  check(name === undefined || typeof name === 'string', 'caller.name', 'must be a string');
  check(picture === undefined || typeof picture === 'string', 'caller.picture', 'must be a string');
  return { id: caller.id as string, name, picture, roles };
}

/** Reads bytes that anyone may have written to the log. Nil counts as absent. Throws an error that names the fault. */
export function decodeEnvelope(bytes: Uint8Array, now: number, recordedAt = now): Envelope {
  check(bytes.length <= MAX_ENVELOPE_BYTES, 'size', `must be at most ${MAX_ENVELOPE_BYTES} bytes`);
  const raw = decode(bytes);
  check(isMap(raw), 'top level', 'must be a msgpack map');
  check(raw.v === ENVELOPE_VERSION, 'v', `must be ${ENVELOPE_VERSION}`);

  const id = typeof raw.id === 'string' && raw.id.length === 36 ? raw.id.replaceAll('-', '').toLowerCase() : raw.id;
  check(typeof id === 'string' && ID.test(id), 'id', 'must be a UUID or 32 lower-case hex digits');
  check(isName(raw.actor), 'actor', 'must be the name of an actor');
  check(isName(raw.message), 'message', 'must be the name of a message');
  const badKey = keyProblem(raw.key);
  check(!badKey, 'key', badKey ?? '');
  const acceptedAt = raw.acceptedAt ?? recordedAt;
  check(Number.isSafeInteger(acceptedAt), 'acceptedAt', 'must be whole milliseconds since 1970');
  const actorVersion = raw.actorVersion ?? undefined;
  check(actorVersion === undefined || Number.isSafeInteger(actorVersion), 'actorVersion', 'must be an integer');
  const rules = raw.rules ?? undefined;
  check(rules === undefined || isMap(rules), 'rules', 'must be a map');
  checkPlain(rules, 'rules');
  checkPlain(raw.payload, 'payload');

  return {
    v: ENVELOPE_VERSION,
    id,
    actor: raw.actor,
    key: raw.key as string,
    message: raw.message,
    payload: raw.payload === undefined ? {} : raw.payload,
    // A sender's clock that runs ahead must date nothing in the future.
    acceptedAt: Math.min(acceptedAt as number, now),
    caller: raw.caller == null ? undefined : readCaller(raw.caller),
    actorVersion: actorVersion as number | undefined,
    rules,
    traceparent: isTraceparent(raw.traceparent) ? raw.traceparent : undefined,
    isAwaited: raw.isAwaited === true || undefined,
  };
}
