import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode, encode } from '@msgpack/msgpack';
import { expect, test } from 'vitest';
import { partitionOf } from '../../protocol/partitioner.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { services } from '../support/services.ts';
import { useWorkshop } from '../support/workshop.ts';

const { hubbub, ask, expectNotes, sql } = useWorkshop();
const kcat = (...args) => execFileSync('kcat', ['-b', services.kafkaBrokers, '-t', hubbub.env.KAFKA_TOPIC, ...args]);
const note = (key, text) => ({ v: 1, id: randomUUID(), actor: 'ledger', key, message: 'note', payload: { text } });

function produce(key, bytes, ...placement) {
  const file = join(hubbub.folder, 'event.msgpack');
  writeFileSync(file, bytes);
  kcat(
    '-P',
    '-z',
    'lz4',
    '-k',
    key,
    ...(placement.length > 0 ? placement : ['-X', 'partitioner=murmur2_random']),
    file,
  );
}

test('kcat can produce events in the documented envelope, and a repeat applies once', async () => {
  const key = `茶 ${unique()}`;
  const socket = await hubbub.second.socket('ann');
  const first = encode({ ...note(key, 'first'), caller: { id: 'ann' }, acceptedAt: Date.now(), traceparent: null });
  for (const bytes of [first, first, encode(note(key, 'second'))]) produce(key, bytes);
  await expectNotes('ledger', key, ['first', 'second']);
  expect(await socket.frame(({ type }) => type === 'outcome')).toMatchObject({
    status: 'applied',
    result: { count: 1 },
  });
});

test("another msgpack library reads Hubbub's own events", async () => {
  const key = unique();
  await ask('ledger', key, 'note', { text: '𠮷' });
  expect(decode(kcat('-C', '-p', `${partitionOf(key, 16)}`, '-o', '-1', '-c', '1', '-f', '%s'))).toMatchObject({
    v: 1,
    id: expect.stringMatching(/^[0-9a-f]{32}$/),
    actor: 'ledger',
    key,
    message: 'note',
    payload: { text: '𠮷' },
    caller: { id: 'ann' },
  });
});

test('records that cannot be used become dead letters, and the partition goes on', async () => {
  const key = unique();
  const bad = [
    ['undecodable', Buffer.from([0xc1, 0xff, 0x00])],
    ['undecodable', JSON.stringify(note(key, 'JSON'))],
    ['undecodable', encode({ ...note(key, 'from the future'), v: 2 })],
    ['undecodable', encode(note(key, 'a\0'))],
    ['undecodable', Buffer.concat([Buffer.alloc(100_000, 0x91), Buffer.from([0xc0])])],
    ['unknown_message', encode({ ...note(key, 'a'), actor: 'nobody' })],
    ['unknown_message', encode({ ...note(key, 'a'), message: 'constructor' })],
    ['invalid_payload', encode(note(key, 5))],
  ];
  for (const [, bytes] of bad) produce(key, bytes);
  produce(key, encode(note(key, 'astray')), '-p', `${(partitionOf(key, 16) + 1) % 16}`);
  produce(key, encode(note(key, 'good')));
  await expectNotes('ledger', key, ['good']);
  await eventually(async () => {
    const codes = (await sql('select code from hubbub.dead_letters')).map(({ code }) => code);
    expect(codes.toSorted()).toEqual([...bad.map(([code]) => code), 'wrong_partition'].toSorted());
  });
  expect(await sql(`select from hubbub.dead_letters where raw = '\\xc1ff00'`)).toHaveLength(1);
});
