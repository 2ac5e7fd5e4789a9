import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startEmbedded } from '../../dist/platform/database/embedded/embedded.js';
import type { Database } from '../../platform/database/database.ts';
import { embeddedClient } from '../../platform/database/embedded/client.ts';
import type { Embedded } from '../../platform/database/embedded/embedded.ts';
import { recordingLogger, seedEmbedded } from '../support/databases.ts';
import { eventually } from '../support/log-contract.ts';

const folder = mkdtempSync(join(tmpdir(), 'hubbub-'));
const { logger, lines } = recordingLogger();
const onDeath = vi.fn();
let embedded: Embedded;
let db: Database;

async function start() {
  embedded = await startEmbedded(folder, logger, onDeath);
  db = embeddedClient(embedded.connect());
}

beforeAll(async () => {
  await seedEmbedded(folder);
  await start();
  await db.query('create table notes (n integer)');
});
afterAll(async () => {
  await embedded.close();
  rmSync(folder, { recursive: true });
});

test('a worker that is terminated has its transaction rolled back, and others go on', async () => {
  const port = embedded.connect();
  const client = new URL('../../dist/platform/database/embedded/client.js', import.meta.url).href;
  const worker = new Worker(
    `const { workerData, parentPort } = require('node:worker_threads');
     import(workerData.client).then(async ({ embeddedClient }) => {
       const db = embeddedClient(workerData.port);
       await db.query('insert into notes values (1)');
       await db.transaction(async (tx) => {
         await tx.query('insert into notes values (2)');
         parentPort.postMessage('inside');
         for (;;);
       });
     });`,
    { eval: true, workerData: { port, client }, transferList: [port] },
  );
  await once(worker, 'message');
  await worker.terminate();
  expect(await db.query('delete from notes returning n')).toEqual([{ n: 1 }]);
});

test('a transaction that waits on a call outside itself is ended, and does not hang', async () => {
  const stuck = db.transaction(async (tx) => {
    await tx.query('insert into notes values (1)');
    await db.query('select');
  });
  await expect(stuck).rejects.toThrow(/kept others waiting/);
  expect(await db.query('select from notes')).toEqual([]);
});

test('runaway recursion is an error of its statement, not the end of the database', async () => {
  await db.query("create function forever() returns integer language plpgsql as 'begin return forever(); end'");
  await expect(db.query('select forever()')).rejects.toMatchObject({ code: '54001' });
  await expect(db.query('select $1::jsonb', ['['.repeat(200_000)])).rejects.toHaveProperty('code');
});

test('vacuums, analyzes and checkpoints by itself, where there is need', async () => {
  const checkpoint = () => db.query('select redo_lsn from pg_control_checkpoint()');
  const before = await checkpoint();
  await db.transaction((tx) =>
    tx.script(`
      create table hot as select generate_series(1, 16) as id, 0 as n;
      create index on hot (n);
      create table quiet as select 1 as n;
      create table queue (body text);
      alter table queue alter column body set storage external`),
  );
  for (let count = 0; count < 50; count++) await db.query('update hot set n = n + 1');
  await db.query("insert into queue select repeat('x', 1000000) from generate_series(1, 70)");
  await db.query('delete from queue');

  await eventually(async () => {
    const tables = await db.query(
      `select relname as name, analyze_count > 0 as analyzed from pg_stat_user_tables where vacuum_count > 0`,
    );
    expect(tables).toContainEqual({ name: 'hot', analyzed: true });
    expect(tables).not.toContainEqual(expect.objectContaining({ name: 'quiet' }));
    expect(await db.query("select pg_total_relation_size('queue') < 5000000 as small")).toEqual([{ small: true }]);
    expect(await checkpoint()).not.toEqual(before);
  });
  expect(lines).toEqual([]);
});

test('a close rolls back what is open, rejects later calls and frees the folder', async () => {
  await db.query('insert into notes values (1)');
  const interrupted = db.transaction(async (tx) => {
    await tx.query('insert into notes values (2)');
    await embedded.close();
  });
  await expect(interrupted).rejects.toThrow(/has stopped/);
  await expect(db.query('select')).rejects.toThrow(/has stopped/);
  await expect(embeddedClient(embedded.connect()).query('select')).rejects.toThrow(/has stopped/);
  expect(onDeath).not.toHaveBeenCalled();
  await start();
  expect(await db.query('select n from notes')).toEqual([{ n: 1 }]);
});

test('a failure inside Postgres that it cannot recover from rejects calls and is reported', async () => {
  await db.query('insert into notes values (3)');
  rmSync(join(folder, 'postgres/global/pg_control'));
  await expect(db.query('checkpoint')).rejects.toThrow(/has stopped/);
  await eventually(() => expect(onDeath.mock.calls[0]?.[0].message).toMatch(/PANIC.*pg_control/));
});
