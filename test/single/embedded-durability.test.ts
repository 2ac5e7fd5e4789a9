import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startEmbedded } from '../../dist/platform/database/embedded/embedded.js';
import { seedEmbedded, silentLogger, temporaryFolder } from '../support/databases.ts';

const support = (file: string) => fileURLToPath(new URL(`../support/${file}`, import.meta.url));

function launch(folder: string) {
  const syncLog = join(temporaryFolder(), 'syncs');
  const child = fork(support('embedded-process.mjs'), [folder], {
    execArgv: ['--require', support('sync-spy.cjs')],
    env: { ...process.env, SYNC_LOG: syncLog },
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const exited = once(child, 'exit');
  const stderr = text(child.stderr);
  const answer = async () => (await Promise.race([once(child, 'message'), exited.then(async () => [await stderr])]))[0];
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  return {
    ready: answer(),
    exited,
    stderr,
    kill,
    query: (statement: string) => child.send(statement) && answer(),
    breakDisk: () => writeFileSync(`${syncLog}.fail`, ''),
    /** The paths synced since the last call. */
    takeSyncs() {
      const paths = readFileSync(syncLog, 'utf8').split('\n').filter(Boolean);
      writeFileSync(syncLog, '');
      return paths.map((path) => path.replace(folder, ''));
    },
  };
}

async function launchSeeded() {
  const folder = temporaryFolder();
  await seedEmbedded(folder);
  const node = launch(folder);
  expect(await node.ready).toBe('ready');
  await node.query('create table notes (n integer)');
  return { folder, node };
}

test('a first start that is killed halfway is made again, synced, and for its owner only', async () => {
  const folder = join(temporaryFolder(), 'new', 'data');
  const killed = launch(folder);
  await vi.waitFor(() => expect(existsSync(join(folder, 'postgres.new/base'))).toBe(true), {
    timeout: 50_000,
    interval: 5,
  });
  await killed.kill();
  expect(existsSync(join(folder, 'postgres'))).toBe(false);

  const node = launch(folder);
  expect(await node.ready).toBe('ready');
  expect(node.takeSyncs()).toEqual(expect.arrayContaining(['/postgres.new/global/pg_control', '/postgres.new', '']));
  expect(await node.query('create table notes (n integer)')).toEqual([]);
  const open = ['..', '.', ...readdirSync(folder), 'postgres/base', 'postgres/global/pg_control'].filter(
    (name) => statSync(join(folder, name)).mode & 0o077,
  );
  expect(open).toEqual([]);
});

test('syncs each commit before answering, and keeps them all through kill -9', async () => {
  const { folder, node } = await launchSeeded();
  for (let n = 0; n < 20; n++) {
    node.takeSyncs();
    await node.query(`insert into notes values (${n})`);
    expect(node.takeSyncs()).toContainEqual(expect.stringMatching(/pg_wal\/\w{24}$/));
  }
  await node.query('checkpoint');
  const [{ file }] = await node.query("select pg_relation_filepath('notes') as file");
  expect(node.takeSyncs()).toEqual(expect.arrayContaining([`/postgres/${file}`, '/postgres/pg_xact']));
  await node.query('insert into notes values (20)');

  await expect(startEmbedded(folder, silentLogger)).rejects.toThrow(/Another Hubbub process.*HUBBUB_DATA_DIR/);
  await node.kill();
  const next = launch(folder);
  expect(await next.ready).toBe('ready');
  expect(next.takeSyncs()).toContain(`/postgres/${file}`);
  expect(await next.query('select count(*) from notes')).toEqual([{ count: 21 }]);
});

test('a sync that fails is never acknowledged, and ends the process', async () => {
  const { node } = await launchSeeded();
  node.breakDisk();
  expect(await node.query('insert into notes values (1)')).toMatch(/embedded database (has )?stopped/);
  expect(await node.exited).toEqual([1, null]);
  expect(await node.stderr).toMatch(/embedded database stopped.*EIO/);
});

test.each([
  ['another major version', 'postgres/PG_VERSION', /written by Postgres 14.*HUBBUB_DATA_DIR/],
  ['no version', 'postgres/stray', /not a whole database/],
])('refuses a folder with %s', async (_, file, message) => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'postgres'));
  writeFileSync(join(folder, file), '14\n');
  await expect(startEmbedded(folder, silentLogger)).rejects.toThrow(message);
});

test('refuses a file in place of the folder', async () => {
  const file = join(temporaryFolder(), 'file');
  writeFileSync(file, '');
  await expect(startEmbedded(file, silentLogger)).rejects.toThrow(/Cannot use the data folder.*HUBBUB_DATA_DIR/);
});

test('says why a damaged database does not start', async () => {
  const folder = temporaryFolder();
  await seedEmbedded(folder);
  writeFileSync(join(folder, 'postgres/global/pg_control'), Buffer.alloc(8192, 1));
  await expect(startEmbedded(folder, silentLogger)).rejects.toThrow(/did not start.*FATAL/);
});
