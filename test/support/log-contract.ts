import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Log, LogConsumer } from '../../platform/log/log.ts';

const partitionCount = 3;
const patience = { timeout: 30_000, interval: 20 };

export const record = (partition: number, text: string) => ({ partition, key: 'key', value: Buffer.from(text) });
export const eventually = (check: () => unknown) => vi.waitFor(check, patience);

/** Consumes a log and notes all that it hears. `from` may be changed before a rewind. */
export function follow(log: Log, overrides: Partial<LogConsumer> = {}) {
  const heard = {
    from: new Map<number, number>(),
    assignments: [] as number[][],
    records: Array.from({ length: log.partitionCount }, () => [] as { offset: number; value: Buffer }[]),
    failures: [] as Error[],
    texts: (partition: number) => heard.records[partition].map(({ value }) => value.toString()),
    offsets: (partition: number) => heard.records[partition].map(({ offset }) => offset),
  };
  const subscription = log.consume({
    async assigned(partitions) {
      heard.assignments.push(partitions.toSorted((a, b) => a - b));
      return new Map(partitions.map((partition) => [partition, heard.from.get(partition) ?? 0]));
    },
    received(partition, records) {
      for (const { offset, value } of records) heard.records[partition].push({ offset, value: Buffer.from(value) });
    },
    failed: (error) => heard.failures.push(error),
    ...overrides,
  });
  return { ...heard, subscription };
}

/** `openLog` gives a new, empty log each time. */
export function describeLogContract(name: string, openLog: (partitionCount: number) => Promise<Log>) {
  describe(`${name} keeps the contract of a log`, () => {
    let log: Log;
    const open = async () => {
      log = await openLog(partitionCount);
    };
    const startingAt = (offset: number) => ({
      assigned: async (partitions: number[]) => new Map(partitions.map((each) => [each, each === 0 ? offset : 0])),
    });
    afterEach(() => log?.close());

    test('delivers what was appended before and after consuming began, once and in order', async () => {
      await open();
      expect(log.partitionCount).toBe(partitionCount);
      await log.append([record(0, 'a'), record(2, 'x'), record(0, 'b')]);
      const heard = follow(log);
      await eventually(() => expect(heard.texts(0)).toEqual(['a', 'b']));
      await log.append([]);
      await log.append([record(2, 'y'), record(0, 'c')]);
      await eventually(() => expect([0, 1, 2].map(heard.texts)).toEqual([['a', 'b', 'c'], [], ['x', 'y']]));
      expect(heard.offsets(0)).toEqual([0, 1, 2]);
      expect(heard.assignments.at(-1)).toEqual([0, 1, 2]);
      expect(heard.failures).toEqual([]);
    });

    test('keeps every byte, through a backlog of many appends and megabytes', async () => {
      await open();
      const values = Array.from({ length: 3000 }, (_, index) => Buffer.alloc(1 + ((index * 37) % 2000), index));
      for (let at = 0; at < values.length; at += 100) {
        await log.append(values.slice(at, at + 100).map((value) => ({ partition: 1, key: 'key', value })));
      }
      const heard = follow(log);
      await eventually(() => expect(heard.records[1].length).toBe(values.length));
      expect(heard.offsets(1)).toEqual([...values.keys()]);
      expect(heard.records[1].filter(({ value, offset }) => !value.equals(values[offset]))).toEqual([]);
    });

    test('starts at the assigned offset, even inside an append', async () => {
      await open();
      await log.append([record(0, 'a'), record(0, 'b'), record(0, 'c')]);
      const heard = follow(log, startingAt(2));
      await eventually(() => expect(heard.texts(0)).toEqual(['c']));
      expect(heard.offsets(0)).toEqual([2]);
    });

    test('delivers nothing until `assigned` resolves, and asks again after it rejects', async () => {
      await open();
      await log.append([record(0, 'a')]);
      let calls = 0;
      let answer = () => {};
      const answered = new Promise<void>((resolve) => {
        answer = resolve;
      });
      const heard = follow(log, {
        async assigned(partitions) {
          if (++calls === 1) throw new Error('The database is away.');
          await answered;
          return startingAt(0).assigned(partitions);
        },
      });
      await eventually(() => expect(calls).toBeGreaterThan(1));
      await log.append([record(0, 'b')]);
      expect(heard.texts(0)).toEqual([]);
      answer();
      await eventually(() => expect(heard.texts(0)).toEqual(['a', 'b']));
    });

    test('holds a paused partition back, and no other, until it is resumed', async () => {
      await open();
      const heard = follow(log);
      await log.append([record(0, 'a')]);
      await eventually(() => expect(heard.texts(0)).toEqual(['a']));
      heard.subscription.pause(0);
      // Lets a read that was already on its way end.
      await log.append([record(1, 'x')]);
      await eventually(() => expect(heard.texts(1)).toEqual(['x']));
      await log.append([record(0, 'b'), record(1, 'y')]);
      await eventually(() => expect(heard.texts(1)).toEqual(['x', 'y']));
      expect(heard.texts(0)).toEqual(['a']);
      heard.subscription.resume(0);
      await log.append([record(0, 'c')]);
      await eventually(() => expect(heard.texts(0)).toEqual(['a', 'b', 'c']));
    });

    test('has unread records until it has delivered the last, and before it knows', async () => {
      await open();
      const heard = follow(log);
      const unread = () => [0, 1].map((partition) => heard.subscription.hasUnread(partition));
      expect(unread()).toEqual([true, true]);
      await eventually(() => expect(unread()).toEqual([false, false]));
      heard.subscription.pause(0);
      // Lets a read that was already on its way end.
      await log.append([record(1, 'x')]);
      await eventually(() => expect(heard.texts(1)).toEqual(['x']));
      await log.append([record(0, 'a')]);
      expect([await log.hasRecordsFrom(0, 0), await log.hasRecordsFrom(0, 1)]).toEqual([true, false]);
      heard.subscription.resume(0);
      expect(unread()).toEqual([true, false]);
      await eventually(() => expect(unread()).toEqual([false, false]));
      expect(heard.texts(0)).toEqual(['a']);
    });

    test('a rewind asks for offsets again and lifts pauses', async () => {
      await open();
      const heard = follow(log);
      await log.append([record(0, 'a'), record(0, 'b')]);
      await eventually(() => expect(heard.texts(0)).toEqual(['a', 'b']));
      heard.subscription.pause(0);
      heard.from.set(0, 1);
      heard.subscription.rewind();
      await log.append([record(0, 'c')]);
      await eventually(() => expect(heard.texts(0)).toEqual(['a', 'b', 'b', 'c']));
    });

    test('the backlog is what has not been applied', async () => {
      await open();
      const heard = follow(log);
      await log.append([record(0, 'a'), record(0, 'b'), record(0, 'c'), record(2, 'x')]);
      await eventually(() => expect([heard.texts(0).length, heard.texts(2).length]).toEqual([3, 1]));
      await eventually(async () => expect(await log.backlog()).toEqual([3, 0, 1]));
      heard.subscription.applied(0, 2);
      heard.subscription.applied(2, 1);
      await eventually(async () => expect(await log.backlog()).toEqual([1, 0, 0]));
    });

    test('a trim keeps what is not applied, and offsets go on', async () => {
      await open();
      await log.append([record(0, 'a')]);
      await log.append([record(0, 'b'), record(0, 'c')]);
      await log.trim([2, 0, 0], Date.now());
      await log.append([record(0, 'd')]);
      const heard = follow(log, startingAt(2));
      await eventually(() => expect(heard.texts(0)).toEqual(['c', 'd']));
      expect(heard.offsets(0)).toEqual([2, 3]);
    });

    test('fails rather than read from an offset beyond its end', async () => {
      await open();
      await log.append([record(0, 'a')]);
      const heard = follow(log, startingAt(5));
      await eventually(() => expect(heard.failures).toHaveLength(1));
      expect(heard.texts(0)).toEqual([]);
    });

    test('refuses a partition that it does not have', async () => {
      await open();
      await expect(log.append([record(partitionCount, 'a')])).rejects.toThrow(/partition/i);
    });

    test('after a stop, the next consumer gets the records and the first gets none', async () => {
      await open();
      const first = follow(log);
      await log.append([record(0, 'a')]);
      await eventually(() => expect(first.texts(0)).toEqual(['a']));
      await first.subscription.stop();
      await log.append([record(0, 'b')]);
      const second = follow(log, startingAt(1));
      await eventually(() => expect(second.texts(0)).toEqual(['b']));
      expect(first.texts(0)).toEqual(['a']);
    });
  });
}
