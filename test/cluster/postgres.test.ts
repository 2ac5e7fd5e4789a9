import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkPostgres, openPostgres, type PostgresOptions } from '../../platform/database/postgres.ts';
import { holdSingleNodeLock } from '../../platform/database/single-node-lock.ts';
import { openTableLog } from '../../store/log/table-log.ts';
import { engineMigrations, migrate } from '../../store/migrate.ts';
import { describeDatabaseContract } from '../support/database-contract.ts';
import { administer, createDatabase, recordingLogger, silentLogger, temporaryFolder } from '../support/databases.ts';
import { eventually, follow, record } from '../support/log-contract.ts';
import { requireServices } from '../support/services.ts';
import { proxyForTest } from '../support/tcp-proxy.ts';

const created: Awaited<ReturnType<typeof createDatabase>>[] = [];
let url: string;

async function newDatabase(options?: string) {
  const database = await createDatabase(options);
  created.push(database);
  return database;
}

function open(address = url, options: Partial<PostgresOptions> = {}) {
  const db = openPostgres(address, { logger: silentLogger, ...options });
  onTestFinished(() => db.close());
  return db;
}

beforeAll(async () => {
  await requireServices();
  ({ url } = await newDatabase());
  const db = openPostgres(url, { logger: silentLogger });
  await migrate(db, [engineMigrations]);
  await db.batch([{ text: 'create table fence (n integer)' }, { text: 'insert into fence values (0)' }]);
  await db.close();
});
afterAll(() => Promise.all(created.map((database) => database.drop())));

describeDatabaseContract('Postgres', async () => openPostgres((await newDatabase()).url, { logger: silentLogger }));

describe('at start-up', () => {
  const changed = (parts: Partial<URL>) => Object.assign(new URL(url), { password: 'hunter2' }, parts).href;

  test.each([
    ['a URL of another kind', async () => 'mysql://user:hunter2@127.0.0.1/db', /not a Postgres URL/],
    ['a broken URL', async () => 'postgres://user:hunter2#@127.0.0.1:port/db', /cannot be used/],
    ['an unknown user', async () => changed({ username: 'nobody' }), /refused the credentials/],
    [
      'a server that is away',
      async () => {
        const proxy = await proxyForTest(changed({}));
        proxy.cut();
        return proxy.url;
      },
      /Cannot reach/,
    ],
    ['a missing database', async () => changed({ pathname: '/missing' }), /is missing.*CREATE DATABASE/],
    ['another encoding', async () => (await newDatabase("encoding 'LATIN1' template template0")).url, /LATIN1/],
  ])('refuses %s, naming the variable and never the password', async (_, address, message) => {
    const check = async () => checkPostgres(open(await address(), { variable: 'REPLICA_URL' }), 'REPLICA_URL');
    const error = await check().catch((caught) => caught);
    expect(error).toMatchObject({ name: 'StartupError', message: expect.stringMatching(message) });
    expect(error.message).toContain('REPLICA_URL');
    expect(error.message).not.toContain('hunter2');
  });

  test('accepts Postgres 15 and refuses a server that reports 14', async () => {
    await checkPostgres(open());
    const older = { query: async () => [{ major: 14, encoding: 'UTF8' }] };
    await expect(checkPostgres(older)).rejects.toThrow(/Postgres 14.*15 or later/);
  });

  test('overrides defaults that would lose commits or change values', async () => {
    const { name, url } = await newDatabase();
    for (const setting of ['synchronous_commit = off', "datestyle = 'German'"]) {
      await administer(`alter database ${name} set ${setting}`);
    }
    const rows = await open(`${url}?options=-c%20search_path%3Dother`).query(
      `select current_setting('synchronous_commit') as sync, current_setting('search_path') as path, to_timestamp(0) as at`,
    );
    expect(rows).toEqual([{ sync: 'on', path: 'hubbub_app,public', at: new Date(0) }]);
  });

  test('a migration outlasts the statement timeout', async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, '001.do.sql'), 'select pg_sleep(3); create table slow ()');
    await migrate(open(url, { statementTimeoutMs: 500 }), [{ name: 'slow', folder }]);
    expect(await open().query('select from slow')).toEqual([]);
  });
});

describe('through faults', () => {
  const takeFence = { text: 'update fence set n = n + 1' };
  const fenceIsHeld = () =>
    eventually(async () => expect(await open().query('select from fence for update skip locked')).toEqual([]));

  test('a refused statement costs no connection', async () => {
    const db = open(url, { poolSize: 1, statementTimeoutMs: 500 });
    const before = await db.query('select pg_backend_pid()');
    await expect(db.query('select pg_sleep(10)')).rejects.toMatchObject({ code: '57014' });
    await expect(db.batch([{ text: 'select 1 / 0' }])).rejects.toMatchObject({ code: '22012' });
    expect(await db.query('select pg_backend_pid()')).toEqual(before);
    expect(db.pool).toMatchObject({ totalCount: 1, idleCount: 1, waitingCount: 0 });
  });

  test('opens during an outage, and survives one between the statements of a transaction', async () => {
    const proxy = await proxyForTest(url);
    proxy.cut();
    const db = open(proxy.url);
    await expect(db.query('select')).rejects.toThrow();
    proxy.restore();
    await Promise.all([db.query('select'), db.query('select')]);
    const interrupted = db.transaction(async (tx) => {
      proxy.cut();
      await eventually(() => expect(db.pool.idleCount).toBe(0));
      await tx.query('select');
    });
    await expect(interrupted).rejects.toThrow(/terminated|ECONNRESET/);
    proxy.restore();
    expect(await db.query('select 1 as one')).toEqual([{ one: 1 }]);
  });

  test('a connection that has gone silent rejects and is replaced', async () => {
    const proxy = await proxyForTest(url);
    const db = open(proxy.url, { poolSize: 1, statementTimeoutMs: 500 });
    await db.query('select');
    proxy.silence();
    await expect(db.batch([{ text: 'select' }])).rejects.toThrow(/did not answer/);
    proxy.restore();
    expect(await db.query('select 1 as one')).toEqual([{ one: 1 }]);
  });

  test('a close cuts off a call that would never end', async () => {
    const proxy = await proxyForTest(url);
    const db = open(proxy.url);
    await db.query('select');
    proxy.silence();
    await Promise.all([expect(db.query('select')).rejects.toThrow(/terminated/), db.close()]);
  });

  test('the locks of a node that froze between statements end', async () => {
    const frozen = open().transaction(async (tx) => {
      await tx.query(takeFence.text);
      expect(await open().query('update fence set n = 100 returning n')).toEqual([{ n: 100 }]);
      await eventually(() => expect(tx.query('select')).rejects.toThrow());
    });
    await expect(frozen).rejects.toMatchObject({ code: '25P03' });
  });

  test('the locks of a node that froze halfway through sending a batch end', async () => {
    const proxy = await proxyForTest(url);
    const frozen = open(proxy.url);
    const [{ n }] = await frozen.query<{ n: number }>('select n from fence');
    proxy.silenceAfter(100_000);
    const batch = frozen.batch([takeFence, { text: 'select length($1::bytea)', params: [Buffer.alloc(200_000)] }]);
    const rejected = expect(batch).rejects.toThrow();
    await fenceIsHeld();

    const { logger, lines } = recordingLogger();
    expect(await open(url, { logger }).query('update fence set n = n + 10 returning n')).toEqual([{ n: n + 10 }]);
    await eventually(() => expect(lines.map((line) => line.msg)).toEqual([expect.stringMatching(/frozen node/)]));
    proxy.cut();
    await rejected;
  });

  test('a node that is only slow keeps its locks', async () => {
    const slow = open().batch([takeFence, { text: 'select pg_sleep(7)' }]);
    await fenceIsHeld();
    await open().query(takeFence.text);
    expect(await slow).toHaveLength(2);
  });

  test('the table log rejects while Postgres is silent, and then delivers an append whose answer was lost', async () => {
    const proxy = await proxyForTest(url);
    const log = await openTableLog(open(proxy.url), 1, silentLogger);
    onTestFinished(() => log.close());
    const heard = follow(log);
    proxy.cutAtNextAnswer();
    await expect(log.append([record(0, 'landed')])).rejects.toThrow();
    await eventually(() => expect(log.backlog()).rejects.toThrow());
    proxy.restore();
    await eventually(() => expect(heard.texts(0)).toEqual(['landed']));
    proxy.silence();
    await expect(log.append([record(0, 'lost')])).rejects.toThrow(/did not answer within 5000 ms/);
    proxy.restore();
    await log.append([record(0, 'next')]);
    await eventually(async () => expect([heard.texts(0), await log.backlog()]).toEqual([['landed', 'next'], [2]]));
  });
});

describe('the lock of a single node', () => {
  async function hold(address = url) {
    const onLost = vi.fn();
    const lock = await holdSingleNodeLock(address, onLost);
    onTestFinished(() => lock.release());
    return { ...lock, onLost };
  }

  test('refuses a second process until the first lets go', async () => {
    const first = await hold();
    await expect(hold()).rejects.toThrow(/Another Hubbub process.*DATABASE_URL/);
    await first.release();
    await hold();
  });

  test.each(['cut', 'silence'] as const)('is taken again after the connection is lost (%s)', async (fault) => {
    const db = open();
    const holders = () =>
      db.query(`select pid from pg_locks join pg_database on pg_database.oid = database
                where locktype = 'advisory' and granted and datname = current_database()`);
    const proxy = await proxyForTest(url);
    const { onLost } = await hold(proxy.url);
    const [before] = await holders();
    proxy[fault]();
    proxy.restore();
    await eventually(async () => expect((await holders())[0]?.pid ?? before.pid).not.toBe(before.pid));
    expect(onLost).not.toHaveBeenCalled();
  });

  test('is reported lost if another process took it during an outage', async () => {
    const proxy = await proxyForTest(url);
    const first = await hold(proxy.url);
    proxy.cut();
    const second = await hold();
    proxy.restore();
    await eventually(() => expect(first.onLost).toHaveBeenCalledOnce());
    expect(second.onLost).not.toHaveBeenCalled();
  });
});
