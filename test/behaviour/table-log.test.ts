import fc from 'fast-check';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import type { Sql } from '../../platform/database/database.ts';
import { openTableLog } from '../../store/log/table-log.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { silentLogger, useEmptyDatabase } from '../support/databases.ts';
import { describeLogContract, eventually, follow, record } from '../support/log-contract.ts';

const current = useEmptyDatabase();
beforeEach(() => migrate(current.db, [engineMigrations]));

describeLogContract('The table log', (partitionCount) => openTableLog(current.db, partitionCount, silentLogger));

type Fate = 'stored' | 'refused' | 'answer lost' | 'late';

/** A log whose next insert meets `fate`. A late one fails for its caller, and reaches the table at `landLate`. */
async function openFaultyLog() {
  const late: (() => Promise<unknown>)[] = [];
  const faults = {
    fate: 'stored' as Fate,
    pageSizes: [] as number[],
    landLate: () => Promise.allSettled(late.splice(0).map((insert) => insert())),
  };
  const db = {
    async query(text, params) {
      const send = () => current.db.query(text, params);
      if (!text.includes('insert into')) {
        const rows = await send();
        if (text.includes('bytes_before')) faults.pageSizes.push(rows.length);
        return rows;
      }
      const { fate } = faults;
      faults.fate = 'stored';
      if (fate === 'stored') return send();
      if (fate === 'answer lost') await send();
      if (fate === 'late') late.push(send);
      throw new Error('The connection was lost.');
    },
  } as Sql;
  const log = await openTableLog(db, 2, silentLogger);
  onTestFinished(() => log.close());
  return { log, faults };
}

test('a consumer that is caught up gets records without a read', async () => {
  const { log, faults } = await openFaultyLog();
  const heard = follow(log);
  await eventually(() => expect(heard.assignments).toHaveLength(1));
  await log.append([record(0, 'a')]);
  expect([heard.texts(0), faults.pageSizes]).toEqual([['a'], []]);
});

test('a backlog is read about a megabyte at a time', async () => {
  const { log, faults } = await openFaultyLog();
  for (let count = 0; count < 5; count++) await log.append([record(0, 'x'.repeat(600_000))]);
  const heard = follow(log);
  await eventually(() => expect(heard.offsets(0)).toEqual([0, 1, 2, 3, 4]));
  expect(faults.pageSizes).toEqual([2, 2, 1]);
});

test.each(['answer lost', 'late'] as const)(
  'an append that landed (%s) is delivered with none after it',
  async (fate) => {
    const { log, faults } = await openFaultyLog();
    const heard = follow(log);
    faults.fate = fate;
    await expect(log.append([record(0, 'a'), record(1, 'x')])).rejects.toThrow(/lost/);
    await faults.landLate();
    await eventually(() => expect([heard.texts(0), heard.texts(1)]).toEqual([['a'], ['x']]));
  },
);

test('through any mix of faults, the consumer gets every acknowledged record, in order and with no gap', async () => {
  const step = fc.record({
    partitions: fc.array(fc.integer({ min: 0, max: 1 }), { minLength: 1, maxLength: 4 }),
    fate: fc.constantFrom<Fate>('stored', 'stored', 'refused', 'answer lost', 'late'),
    after: fc.constantFrom('nothing', 'land', 'pause', 'resume', 'trim'),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 25, size: 'max' }), async (steps) => {
    await current.db.query('delete from hubbub.log');
    const { log, faults } = await openFaultyLog();
    const heard = follow(log);
    const acknowledged: string[][] = [[], []];
    let serial = 0;
    for (const { partitions, fate, after } of [...steps, { partitions: [0, 1], fate: 'stored', after: 'resume' }]) {
      const records = partitions.map((partition) => record(partition, String(serial++)));
      faults.fate = fate as Fate;
      await log.append(records).then(
        () => {
          for (const { partition, value } of records) acknowledged[partition].push(String(value));
        },
        (error) => expect(fate, error.message).not.toBe('stored'),
      );
      if (after === 'land') await faults.landLate();
      if (after === 'pause' || after === 'resume') heard.subscription[after](0);
      if (after === 'trim')
        await log.trim(
          heard.records.map((records) => records.length),
          Date.now(),
        );
    }
    for (const [partition, texts] of acknowledged.entries()) {
      await eventually(() => expect(heard.texts(partition).filter((text) => texts.includes(text))).toEqual(texts));
      expect(heard.offsets(partition)).toEqual([...heard.offsets(partition).keys()]);
    }
    expect(heard.failures).toEqual([]);
    await log.close();
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a trim leaves the last row, so offsets go on after a restart, and trimmed offsets are refused', async () => {
  const { log } = await openFaultyLog();
  for (const text of ['a', 'b', 'c']) await log.append([record(0, text), record(1, text)]);
  await log.trim([3, 1], Date.now());
  await log.close();
  const rows = await current.db.query('select partition, first_offset from hubbub.log order by 1, 2');
  expect(rows.map(Object.values)).toEqual([
    [0, 2],
    [1, 1],
    [1, 2],
  ]);

  const reopened = (await openFaultyLog()).log;
  await reopened.append([record(0, 'd')]);
  const heard = follow(reopened);
  heard.from.set(0, 3).set(1, 1);
  await eventually(() => expect([heard.offsets(0), heard.offsets(1)]).toEqual([[3], [1, 2]]));
  heard.from.set(1, 0);
  heard.subscription.rewind();
  await eventually(() => expect(heard.failures[0]?.message).toMatch(/Partition 1.*offset 0/));
});
