import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Database, Transaction } from '../../platform/database/database.ts';
import { prepared } from '../../platform/database/prepared.ts';

const insert = (id: number) => ({ text: 'insert into items values ($1)', params: [id] });

/** `open` gives an empty database. */
export function describeDatabaseContract(name: string, open: () => Promise<Database>, { keepsPlans = true } = {}) {
  describe(`${name} keeps the contract of a database`, () => {
    let db: Database;
    const ids = async () => (await db.query('select id from items order by id')).map((row) => row.id);

    beforeAll(async () => {
      db = await open();
      await db.transaction((tx) =>
        tx.script(`
          create schema hubbub_app;
          create table items (id integer primary key);
          create table parts (item integer references items deferrable initially deferred)`),
      );
    });
    beforeEach(() => db.query('delete from items'));
    afterAll(() => db.close());

    test('gives the agreed values', async () => {
      const at = new Date('2030-01-02T03:04:05.678Z');
      const rows = await db.query(
        `select $1::int8 as big, $2::bytea as bytes, $3::timestamptz as at, $4::jsonb as json, $5::text as nothing,
                $6::boolean as flag, count(*), 1.5::float8 as real, array[1, null]::int8[] as bigs, sum(1::int8) as sum`,
        [Number.MAX_SAFE_INTEGER, new Uint8Array([0, 255]), at, { list: [1] }, undefined, false],
      );
      expect(rows).toStrictEqual([
        {
          big: Number.MAX_SAFE_INTEGER,
          bytes: Buffer.from([0, 255]),
          at,
          json: { list: [1] },
          nothing: null,
          flag: false,
          count: 1,
          real: 1.5,
          bigs: [1, null],
          sum: 1,
        },
      ]);
    });

    test('a prepared statement is planned once, and its settings reach no other statement', async () => {
      const text = prepared(`select current_setting('enable_seqscan') as scans, $1::int as id`);
      const plain = { text: `select current_setting('enable_seqscan') as scans` };
      const [on, off] = [[{ scans: 'on' }], (id: number) => [{ scans: 'off', id }]];
      expect(await db.batch([{ text, params: [1] }, plain, { text, params: [2] }])).toEqual([off(1), on, off(2)]);
      await db.transaction(async (tx) => {
        const plans = 'select generic_plans, custom_plans from pg_prepared_statements where statement = $1';
        expect(await tx.query(text, [3])).toEqual(off(3));
        const [before] = await tx.query(plans, [text]);
        await tx.query(text, [4]);
        const after = keepsPlans ? [{ generic_plans: before.generic_plans + 1, custom_plans: 0 }] : [];
        expect(await tx.query(plans, [text])).toEqual(after);
        expect(await tx.query(plain.text)).toEqual(on);
      });
    });

    test('a prepared statement works after a batch that failed before it, and after its table was replaced', async () => {
      const text = prepared('select label from swapped');
      const create = (label: string) =>
        db.transaction((tx) =>
          tx.script(`drop table if exists swapped; create table swapped as select ${label} as label`),
        );
      await create('1');
      await expect(db.batch([{ text: 'select 1 / 0' }, { text }])).rejects.toMatchObject({ code: '22012' });
      expect(await db.query(text)).toEqual([{ label: 1 }]);
      await create('2');
      expect(await db.query(text)).toEqual([{ label: 2 }]);
      await create('true');
      expect(await db.query(text)).toEqual([{ label: true }]);
    });

    test.each(['int8', 'numeric'])('refuses to round a whole %s', async (type) => {
      await expect(db.query(`select 9007199254740993::${type}`)).rejects.toThrow(/too large/);
      await expect(db.query(`select array[-9007199254740993::${type}]`)).rejects.toThrow(/too large/);
    });

    test('every number type gives a number', async () => {
      const [row] = await db.query(`select sum(n), avg(n), 0.10::numeric(8, 2) as price, array[1.5, null] as prices,
        'NaN'::numeric as nan from unnest(array[1, 2]::int8[]) as n`);
      expect(row).toEqual({ sum: 3, avg: 1.5, price: 0.1, prices: [1.5, null], nan: Number.NaN });
    });

    test.each(['Asia/Shanghai', 'America/Los_Angeles'])('days and times are the same in %s', async (zone) => {
      vi.stubEnv('TZ', zone);
      onTestFinished(() => void vi.unstubAllEnvs());
      const [day, time] = ['2027-01-05', new Date('2027-01-05T00:30:00.250Z')];
      const rows = await db.query(
        'select $1::date as day, array[$1::date] as days, $2::timestamp as time, array[$2::timestamp] as times',
        [day, time],
      );
      expect(rows).toEqual([{ day, days: [day], time, times: [time] }]);
    });

    const text = fc.oneof(
      fc.string({ unit: 'binary' }).map((each) => each.replaceAll('\0', '')),
      fc.string({ unit: fc.constantFrom('"', '\\', ',', '{', '}', ' ', "'", 'NULL') }),
    );
    test.each([
      ['text', text],
      ['int8', fc.maxSafeInteger()],
      ['float8', fc.double({ noNaN: true }).filter((each) => !Object.is(each, -0))],
      ['boolean', fc.boolean()],
      ['timestamptz', fc.date({ min: new Date(0), max: new Date('9999-01-01'), noInvalidDate: true })],
      ['bytea', fc.uint8Array().map((each) => Buffer.from(each))],
    ])('an array of %s comes back as it went', async (type, item) => {
      const property = fc.asyncProperty(fc.array(fc.option(item)), async (items) => {
        const rows = await db.query(`select item from unnest($1::${type}[]) as item`, [items]);
        expect(rows.map((row) => row.item)).toEqual(items);
        expect(await db.query(`select $1::${type}[] as items`, [items])).toEqual([{ items }]);
      });
      await fc.assert(property, { seed: 1, numRuns: 50 });
    });

    test('has the agreed session settings, and puts unqualified tables in hubbub_app', async () => {
      const [row] = await db.query(
        `select current_setting('jit') as jit, current_setting('random_page_cost') as cost,
                current_setting('timezone') as zone, to_regclass('hubbub_app.items') is not null as placed`,
      );
      expect(row).toEqual({ jit: 'off', cost: '1.1', zone: 'UTC', placed: true });
    });

    test('an error carries its SQLSTATE, and the next call works', async () => {
      for (let round = 0; round < 20; round++) {
        await expect(db.query('select 1 / 0')).rejects.toMatchObject({ code: '22012' });
        await expect(db.query('selec')).rejects.toMatchObject({ code: '42601' });
        await expect(db.query('select $1::text', ['\0'])).rejects.toMatchObject({ code: '22021' });
        await expect(db.query('select 1; select 2')).rejects.toMatchObject({ code: '42601' });
        expect(await db.query('select $1::integer as round', [round])).toEqual([{ round }]);
      }
    });

    test('a batch gives the rows of each statement, and each sees those before it', async () => {
      expect(await db.batch([])).toEqual([]);
      const results = await db.batch([
        insert(1),
        { text: 'select id from items where id > 1' },
        { text: 'insert into items values (2) returning id' },
        { text: 'select count(*) from items' },
      ]);
      expect(results).toEqual([[], [], [{ id: 2 }], [{ count: 2 }]]);
    });

    test('a batch carries megabytes each way', async () => {
      const values = Array.from({ length: 20_000 }, (_, index) => Buffer.alloc(200, index));
      const echo = { text: 'select value from unnest($1::bytea[]) as value', params: [values] };
      for (const rows of await db.batch([echo, echo])) {
        expect(Buffer.concat(rows.map((row) => row.value)).equals(Buffer.concat(values))).toBe(true);
      }
    });

    test.each([
      ['the server refuses', insert(1), { code: '23505' }],
      ['fails only at COMMIT', { text: 'insert into parts values (9)' }, { code: '23503' }],
      ['cannot be encoded', { text: 'select $1::jsonb', params: [{ big: 1n }] }, { name: 'TypeError' }],
      ['mixes bytes and text', { text: 'select $1::bytea[]', params: [[Buffer.of(1), 'a']] }, { name: 'TypeError' }],
    ])('a batch commits nothing if one statement %s', async (_, statement, error) => {
      await expect(db.batch([insert(1), statement, insert(2)])).rejects.toMatchObject(error);
      expect(await ids()).toEqual([]);
    });

    test('a transaction commits when its work resolves and rolls back when it throws', async () => {
      const work = (id: number) => (tx: Transaction) => tx.query('insert into items values ($1) returning id', [id]);
      expect(await db.transaction(work(1))).toEqual([{ id: 1 }]);
      const refusal = new Error('No.');
      await expect(db.transaction((tx) => work(2)(tx).then(() => Promise.reject(refusal)))).rejects.toBe(refusal);
      expect(await ids()).toEqual([1]);
    });

    test('a transaction that swallowed an error rejects with it', async () => {
      const swallowing = db.transaction(async (tx) => {
        await tx.query('insert into items values (1)');
        await tx.query('select 1 / 0').catch(() => {});
      });
      await expect(swallowing).rejects.toMatchObject({ code: '22012' });
      expect(await ids()).toEqual([]);
    });

    test('a transaction runs overlapping calls in order, and none once it has ended', async () => {
      const leaked = await db.transaction(async (tx) => {
        const [, , rows] = await Promise.all([
          tx.query('insert into items values (1)'),
          tx.script('insert into items values (2); insert into items values (3)'),
          tx.query('select count(*) from items'),
        ]);
        expect(rows).toEqual([{ count: 3 }]);
        return tx;
      });
      await expect(leaked.query('insert into items values (4)')).rejects.toThrow(/ended/);
    });

    test('calls made at once stay out of one another’s transactions', async () => {
      const all = [...Array(60).keys()];
      await Promise.allSettled(
        all.map((id) =>
          id % 2 === 0
            ? db.batch([insert(id)])
            : db.transaction(async (tx) => {
                await tx.query('insert into items values ($1)', [id]);
                await tx.query('select 1 / 0');
              }),
        ),
      );
      expect(await ids()).toEqual(all.filter((id) => id % 2 === 0));
    });

    test('a close lets running calls finish and refuses later ones', async () => {
      const running = db.query('select 1 as one');
      await db.close();
      expect(await running).toEqual([{ one: 1 }]);
      await expect(db.query('select 1')).rejects.toThrow(/closed/);
    });
  });
}
