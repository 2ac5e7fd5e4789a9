import { readFileSync } from 'node:fs';
import * as otherLibrary from '@msgpack/msgpack';
import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { describe, expect, test } from 'vitest';
import { canonicalJson } from '../../ingress/http/input.ts';
import { decode, encode } from '../../protocol/codec.ts';
import { decodeEnvelope } from '../../protocol/envelope.ts';
import { FAILURES, HTTP_ERRORS } from '../../protocol/errors.ts';
import { Ids, locateEvent, newEnvelopeId, rootIdOf } from '../../protocol/ids.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { copyPlain, findFault, leastSizeOf } from '../../protocol/plain-data.ts';

const holds = (property: fc.IProperty<unknown[]>) => fc.assert(property, { seed: 20_270_102, numRuns: 500 });
const text = fc.string({ unit: 'binary', minLength: 1, maxLength: 60 }).filter((value) => !value.includes('\0'));
// The sign of a zero is the one thing that may change.
const withoutNegativeZero = (value) => JSON.parse(JSON.stringify(value));
const plain = fc
  .jsonValue({ stringUnit: 'binary' })
  .map(withoutNegativeZero)
  .filter((value) => !findFault(value));
const envelope = fc.record({
  v: fc.constant(1),
  id: fc.nat().map(newEnvelopeId),
  actor: fc.constant('thread'),
  key: text,
  message: fc.constant('post'),
  payload: plain.map((value) => ({ value })),
  acceptedAt: fc.integer({ min: 0, max: 2 ** 42 }),
  caller: fc.record({ id: text, roles: fc.constant(['agent']) }),
});

describe('the envelope', () => {
  test('is standard msgpack in both directions', () => {
    holds(
      fc.property(envelope, (sent) => {
        expect(otherLibrary.decode(encode(sent))).toEqual(sent);
        expect(decodeEnvelope(otherLibrary.encode(sent), 2 ** 43)).toEqual(sent);
      }),
    );
  });

  test('is either refused or safe to store, however its bytes are damaged', () => {
    holds(
      fc.property(envelope, fc.nat(), fc.nat(255), (sent, place, byte) => {
        const bytes = Buffer.from(encode(sent));
        bytes[place % bytes.length] = byte;
        let read;
        try {
          read = decodeEnvelope(bytes, 0);
        } catch (error) {
          return void expect(error).toBeInstanceOf(Error);
        }
        expect(findFault(read)).toBeUndefined();
      }),
    );
  });
});

test('a value without a fault comes back from msgpack unchanged', () => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withSparseArray: true,
    withBoxedValues: true,
  });
  const sameZeros = (a, b) => (a === 0 && b === 0 ? true : undefined);
  expect.addEqualityTesters([sameZeros]);
  holds(
    fc.property(
      anything,
      (value) => void (value === undefined || findFault(value) || expect(decode(encode(value))).toEqual(value)),
    ),
  );
  for (const value of [
    new Map(),
    new Set(),
    1n,
    [undefined],
    () => {},
    '\ud800',
    new Date(Number.NaN),
    new Float32Array(1),
  ]) {
    expect(findFault({ value })?.path).toMatch(/^\.value/);
  }
});

test("the partitioner agrees with kafkajs's port of the Java one", () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  holds(
    fc.property(text, fc.integer({ min: 1, max: 64 }), (key, count) => {
      const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({ partitionId, leader: 0 }));
      expect(partitionOf(key, count)).toBe(theirs({ topic: 't', partitionMetadata, message: { key } }));
    }),
  );
});

describe('ids', () => {
  const ids = new Ids('one key');

  test("a child's id tells its root, and no altered id, other kind or other key passes the check", () => {
    holds(
      fc.property(text, fc.nat(), (seed, place) => {
        const root = ids.create('comment', seed);
        const child = ids.create('comment', `${seed}!`, root);
        expect([rootIdOf(child), ids.isValid('comment', child), ids.isValid('comment', root)]).toEqual([
          root,
          true,
          true,
        ]);
        const altered = [...child].with(place % child.length, '~').join('');
        expect([
          ids.isValid('comment', altered),
          ids.isValid('session', child),
          new Ids('other').isValid('comment', child),
        ]).toEqual([false, false, false]);
      }),
    );
  });

  test("an event's id tells its partition and is bound to its caller", () => {
    holds(
      fc.property(text, fc.nat(1023), (caller, partition) => {
        const envelopeId = ids.keyedEnvelopeId(caller, 'key', 'request');
        const eventId = ids.eventId(envelopeId, partition, caller);
        expect(locateEvent(eventId)).toEqual({ envelopeId, partition });
        expect([ids.isEventOf(eventId, caller), ids.isEventOf(eventId, `${caller}x`)]).toEqual([true, false]);
      }),
    );
  });
});

test('canonical JSON keeps the value and forgets the order of properties', () => {
  holds(fc.property(plain, (value) => void expect(JSON.parse(canonicalJson(value))).toEqual(value)));
  expect(canonicalJson({ b: [{ d: 1, c: 2 }], a: 1 })).toBe(canonicalJson({ a: 1, b: [{ c: 2, d: 1 }] }));
});

test('every error code has its row in docs/errors.md', () => {
  const manual = readFileSync(new URL('../../docs/errors.md', import.meta.url), 'utf8');
  for (const [code, status] of Object.entries(HTTP_ERRORS)) expect(manual).toContain(`| \`${code}\` | ${status} |`);
  for (const code of FAILURES) expect(manual).toContain(`| \`${code}\` |`);
});

test('a copy of plain data is what msgpack gives back, and its least size bounds its real one', () => {
  const leaf = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.double({ noNaN: true }),
    fc.constant(-0),
    fc.date({ noInvalidDate: true }),
    fc.uint8Array(),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('value')),
      fc.dictionary(fc.constantFrom('a', 'é', 'constructor'), fc.option(tie('value'), { nil: undefined })),
    ),
  }));
  fc.assert(
    fc.property(value, (given) => {
      const packed = encode(given);
      expect(copyPlain(given)).toEqual(decode(packed));
      expect(leastSizeOf(given)).toBeLessThanOrEqual(packed.length);
      expect(15 * leastSizeOf(given)).toBeGreaterThanOrEqual(packed.length);
    }),
    { seed: 7, numRuns: 500 },
  );
});
