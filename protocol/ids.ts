import { hash, randomUUID, timingSafeEqual } from 'node:crypto';

const BODY_LENGTH = 16;
const CHECK_LENGTH = 6;
/** The length of an id that has no parent. A child's id is its parent's and this many characters more. */
export const ID_LENGTH = BODY_LENGTH + CHECK_LENGTH;
const EVENT_ID = /^[0-9a-f]{47}$/;

// Small integers convert many times faster than a whole timestamp.
const hex6 = (value: number) => (value | 0).toString(16).padStart(6, '0');

/** 32 hex digits that start with the time, so that the outcome index grows at one end. */
export function newEnvelopeId(now: number): string {
  const random = randomUUID();
  return hex6(Math.floor(now / 2 ** 24)) + hex6(now % 2 ** 24) + random.slice(0, 8) + random.slice(24);
}

/** The id of the `index`th thing that one message gives rise to. */
export function childEnvelopeId(parentId: string, index: number | string): string {
  return hash('sha256', `${parentId}/${index}`).slice(0, 32);
}

const sameText = (a: string, b: string) => timingSafeEqual(Buffer.from(a, 'latin1'), Buffer.from(b, 'latin1'));

/** Makes and checks ids under the permanent key that is kept with the data. */
export class Ids {
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
  }

  // Every use keeps at most half of the digest, which rules out length extension at a third of an HMAC's cost.
  #digest(purpose: string, text: string, encoding: 'hex' | 'base64url', length: number): string {
    return hash('sha256', `${this.#key}\0${purpose}\0${text}`, encoding).slice(0, length);
  }

  /** The same caller, key and request give the same envelope id on every node. */
  keyedEnvelopeId(callerId: string, idempotencyKey: string, request: string): string {
    return this.#digest('keyed', `${callerId}\0${idempotencyKey}\0${request}`, 'hex', 32);
  }

  /** What a caller is given: the envelope id, its partition, and a check that binds both to that caller. */
  eventId(envelopeId: string, partition: number, callerId: string): string {
    const address = envelopeId + partition.toString(16).padStart(3, '0');
    return address + this.#digest('event', `${address}\0${callerId}`, 'hex', 12);
  }

  isEventOf(eventId: string, callerId: string): boolean {
    const address = locateEvent(eventId);
    return address !== undefined && sameText(eventId, this.eventId(address.envelopeId, address.partition, callerId));
  }

  /** An id of the given kind that depends on `seed` alone. It starts with `parent`, if there is one. */
  create(kind: string, seed: string, parent = ''): string {
    const unchecked = parent + this.#digest('create', `${kind}\0${seed}`, 'base64url', BODY_LENGTH);
    return unchecked + this.#check(kind, unchecked);
  }

  /** False for a made-up id, without a read. */
  isValid(kind: string, id: string): boolean {
    return id.length >= ID_LENGTH && id.slice(-CHECK_LENGTH) === this.#check(kind, id.slice(0, -CHECK_LENGTH));
  }

  #check(kind: string, unchecked: string): string {
    return this.#digest('check', `${kind}\0${unchecked}`, 'base64url', CHECK_LENGTH);
  }
}

export interface EventAddress {
  envelopeId: string;
  partition: number;
}

export function locateEvent(eventId: string): EventAddress | undefined {
  if (!EVENT_ID.test(eventId)) return undefined;
  return { envelopeId: eventId.slice(0, 32), partition: Number.parseInt(eventId.slice(32, 35), 16) };
}

/** The first ancestor's id, or the id itself if it has no parent. */
export function rootIdOf(id: string): string {
  return id.slice(0, ID_LENGTH);
}
