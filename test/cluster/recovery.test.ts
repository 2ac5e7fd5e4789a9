// A cluster whose database or topic is replaced under it, and the way on from there.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { upTo } from '../../loadtest/lab/client.ts';
import { runSql } from '../../loadtest/lab/services.ts';
import { encode } from '../../protocol/codec.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { administer, createDatabase } from '../support/databases.ts';
import { eventually, useHubbub } from '../support/hubbub.ts';
import { deleteTopics, testLog, withAdmin } from '../support/kafka.ts';
import { runCommand } from '../support/node.ts';
import { workshopOf, workshopOptions } from '../support/workshop.ts';

vi.setConfig({ testTimeout: 240_000 });
const PARTITIONS = 2;
const hubbub = useHubbub({ ...workshopOptions({ partitions: PARTITIONS, processorWorkers: 1 }), nodeCount: 1 });
const { ask, notes, expectNotes, sql } = workshopOf(hubbub);
const note = (text, options?) => ask('ledger', 'books', 'note', { text }, options);
const announce = (text) => ask('ledger', 'speaker', 'announce', { channel: 'public:news', kind: 'said', text });
const expectTotal = (total) =>
  eventually(async () => expect((await hubbub.first.get('/totals/tea')).body.total).toBe(total));

/** Puts another database in place of the node's, as a restore or a failover does. */
async function swapIn(other: string) {
  const name = new URL(hubbub.env.DATABASE_URL).pathname.slice(1);
  await administer(`alter database ${name} allow_connections false`);
  await administer(
    `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}' and usename = current_user`,
  );
  await administer(`drop database ${name}`);
  await administer(`alter database ${other} rename to ${name}`);
}

test('after Postgres is restored under a running node, the inbox replays what came since, and sockets reload', async () => {
  await note('before');
  await announce('before');
  await ask('ledger', 'a', 'add', { names: ['tea'], amount: 1 });
  await expectTotal(1);
  const backup = execFileSync('pg_dump', [hubbub.env.DATABASE_URL]);

  const live = await hubbub.first.socket();
  const { cursor: keptCursor } = await live.subscribe('public:news');
  const keyed = { headers: { 'idempotency-key': 'once' } };
  const since = [await note('once', keyed), await note('once', keyed), await announce('since')];
  since.push(await ask('ledger', 'a', 'forward', { to: 'b', texts: ['1', '2'] }));
  for (const _ of upTo(5)) since.push(await ask('ledger', 'a', 'add', { names: ['tea'], amount: 1 }));
  await expectTotal(6);
  const { cursor: lostCursor } = await live.frame(({ type }) => type === 'events');

  const restored = await createDatabase();
  onTestFinished(restored.drop);
  execFileSync('psql', ['-qv', 'ON_ERROR_STOP=1', restored.url], { input: backup });
  // Holds the replay back, so that the time before it can be seen.
  await runSql(restored.url, 'alter table hubbub.partitions add constraint stalled check (false) not valid');
  await swapIn(restored.name);

  expect(await live.frame(({ type }) => type === 'subscribed', 1)).toMatchObject({
    cursor: keptCursor,
    resumed: false,
  });
  await expectTotal(1);
  const outcomeOf = async ({ eventId }) => (await hubbub.first.get(`/v1/events/${eventId}`, { as: 'ann' })).body;
  await eventually(async () => expect((await outcomeOf(since[0])).status).toBe('pending'));

  await sql('alter table hubbub.partitions drop constraint stalled');
  for (const outcome of since) await eventually(async () => expect(await outcomeOf(outcome)).toEqual(outcome), 60_000);
  expect(await notes('ledger', 'books')).toEqual(['before', 'once']);
  await expectNotes('ledger', 'b', ['1', '2']);
  await expectTotal(6);

  await announce('after');
  const [away, older] = [await hubbub.first.socket(), await hubbub.first.socket()];
  expect(await away.subscribe('public:news', lostCursor)).toMatchObject({ resumed: false });
  expect(await older.subscribe('public:news', keptCursor)).toMatchObject({ resumed: true });
  await eventually(() => expect(older.events.map(({ text }) => text)).toEqual(['since', 'after']));
});

const record = (text: string, id = randomUUID()) => ({
  partition: partitionOf('adopted', PARTITIONS),
  key: 'adopted',
  value: Buffer.from(encode({ v: 1, id, actor: 'ledger', key: 'adopted', message: 'note', payload: { text } })),
});
const run = (...args: string[]) => runCommand(args, hubbub.env);
const refusal = (cause: RegExp) => ({ code: 1, stderr: expect.stringMatching(cause) });

test('a topic that was made anew, or has lost waiting records, is refused until it is adopted', async () => {
  const { KAFKA_TOPIC: topic } = hubbub.env;
  const { eventId } = await ask('ledger', 'adopted', 'note', { text: 'old' });
  await hubbub.first.stop();
  await deleteTopics([topic]);
  const log = await testLog({ KAFKA_TOPIC: topic }, PARTITIONS);
  const texts = upTo(30).map(String);
  await log.append([record('old', eventId.slice(0, 32)), ...texts.map((text) => record(text))]);
  expect(await run('start')).toMatchObject(refusal(/offsets belong to the log.*hubbub adopt-log/));
  expect(await run('adopt-log')).toMatchObject({
    ...refusal(/--yes/),
    stdout: expect.stringMatching(/offset \d+ to 0/),
  });
  expect((await run('adopt-log', '--yes')).code).toBe(0);

  // The first record is a repeat, and the second is now lost.
  const partitions = [{ partition: record('').partition, offset: '2' }];
  await withAdmin(async (admin) => {
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions });
  });
  await log.append([record('old', eventId.slice(0, 32)), record('last')]);
  expect(await run('start')).toMatchObject(refusal(/from offset 0, but it runs from 2.*hubbub adopt-log/));
  expect((await run('adopt-log', '--yes')).stdout).toContain('from offset 0 to 2');
  await hubbub.first.start();
  await expectNotes('ledger', 'adopted', ['old', ...texts.slice(1), 'last']);
});

test('a partition that lost its end and was refilled is refused, and adopting it skips nothing', async () => {
  const before = await notes('ledger', 'adopted');
  await hubbub.first.stop();
  const log = await testLog({ KAFKA_TOPIC: hubbub.env.KAFKA_TOPIC }, PARTITIONS);
  await log.append(['refill 1', 'refill 2', 'refill 3'].map((text) => record(text)));
  // As if it had applied two other records at those offsets.
  await runSql(
    hubbub.env.DATABASE_URL,
    `update hubbub.partitions set next_offset = next_offset + 2 where partition = ${record('').partition}`,
  );
  const lost = refusal(/lost the end of partition.*hubbub adopt-log/);
  expect(await run('export', join(hubbub.folder, 'refilled.gz'))).toMatchObject(lost);
  expect(await run('start')).toMatchObject(lost);
  expect((await run('adopt-log', '--yes')).code).toBe(0);
  await hubbub.first.start();
  await expectNotes('ledger', 'adopted', [...before, 'refill 1', 'refill 2', 'refill 3']);
});
