import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decode, encode } from '@msgpack/msgpack';
import { expect, onTestFinished, test } from 'vitest';
import { partitionOf } from '../../protocol/partitioner.ts';
import { eventually, unique } from '../support/hubbub.ts';
import { stockClient } from '../support/kafka.ts';
import { runCommand } from '../support/node.ts';
import { scrape } from '../support/operator.ts';
import { services } from '../support/services.ts';
import { useWorkshop } from '../support/workshop.ts';

const { hubbub, ask, post, expectNotes, sql } = useWorkshop();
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

test("writes behind another producer's open transaction are pending, show as lag, and stop an export", async () => {
  const key = unique();
  const partition = partitionOf(key, 16);
  const { eventId: oldId } = await ask('ledger', key, 'note', { text: 'old' });
  const producer = stockClient().producer({ transactionalId: key });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  const holdOpen = async () => {
    const transaction = await producer.transaction();
    await transaction.send({ topic: hubbub.env.KAFKA_TOPIC, messages: [{ partition, value: 'never committed' }] });
    return transaction;
  };
  const transaction = await holdOpen();
  const { eventId } = (await post('ledger', key, 'note', { text: 'behind' })).body;
  const outcomeOf = async (id) => (await hubbub.first.get(`/v1/events/${id}`, { as: 'ann' })).body;
  const lag = async () => (await scrape(hubbub.first))[`hubbub_partition_lag_events{partition="${partition}"}`];

  expect.soft(await outcomeOf(eventId)).toMatchObject({ status: 'pending' });
  const exports = [{}, { HUBBUB_URL: hubbub.first.url }].map((env, at) =>
    runCommand(['export', join(hubbub.folder, `${at}.gz`)], { ...hubbub.env, ...env }),
  );
  const refusal = { code: 1, stderr: expect.stringMatching(/^hubbub: .*holds a transaction open/) };
  expect.soft(await Promise.all(exports)).toMatchObject([refusal, refusal]);
  expect.soft(await lag()).toBe(2);
  await transaction.abort();
  await expectNotes('ledger', key, ['old', 'behind']);

  // The partition now ends in a marker, which is not an event that waits.
  await sql('delete from hubbub.outcomes where id = $1', oldId.slice(0, 32));
  await eventually(async () => expect((await outcomeOf(oldId)).code).toBe('outcome_expired'));
});

test('a record without acceptedAt, read after an outage, has the time at which Kafka took it', async () => {
  const key = unique();
  const partition = partitionOf(key, 16);
  await Promise.all(hubbub.nodes.map((node) => node.stop()));
  produce(key, encode(note(key, 'waited')));
  const appendedAt = Number(kcat('-C', '-p', `${partition}`, '-o', '-1', '-c', '1', '-f', '%T'));
  await Promise.all(hubbub.nodes.map((node) => node.start()));
  await expectNotes('ledger', key, ['waited']);
  const reached = await sql('select reached_at from hubbub.partitions where partition = $1', partition);
  expect(reached).toEqual([{ reached_at: appendedAt }]);
});
