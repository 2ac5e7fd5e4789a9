// Faults of a node with the embedded database.
import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ChaosNode } from '../node.ts';
import type { Faults, Trial } from '../trial.ts';

const FULL_FOR_MS = 1000;

/** It fails if it runs twice, or on half of an earlier try. While there is a file "hold", it stops halfway. */
const migration = (number: number) => `
  ${number > 1 ? `select from step_${number - 1}_begun, step_${number - 1}_ended;` : ''}
  create table step_${number}_begun ();
  do $$ begin
    execute format('copy (select 1) to %L', current_setting('data_directory') || '/halfway');
    while (pg_stat_file('hold', true)).size is not null loop perform pg_sleep(0.05); end loop;
  end $$;
  create table step_${number}_ended ();`;

export function singleNode(trial: Trial, disk: string) {
  const data = join(disk, 'data');
  const inDatabase = (name: string) => join(data, 'postgres', name);
  const migrations = join(trial.folder, 'migrations');
  const node = new ChaosNode(trial, 'single', { HUBBUB_DATA_DIR: data, CHAOS_MIGRATIONS: migrations });

  function addMigration(): void {
    mkdirSync(migrations, { recursive: true });
    const number = readdirSync(migrations).length + 1;
    writeFileSync(join(migrations, `${number}.do.step.sql`), migration(number));
  }
  addMigration();

  async function killStartingOnceThereIs(...paths: string[]): Promise<void> {
    const starting = node.start().catch(() => {});
    await trial.until(`${paths[0]} exists`, () => paths.some(existsSync), 5);
    await node.stop('SIGKILL');
    await starting;
  }

  async function killFirstStart(): Promise<void> {
    // The folder is soon renamed, which a busy machine may be too slow to see.
    await killStartingOnceThereIs(join(data, 'postgres.new/base'), inDatabase('base'));
    await node.start();
  }

  const faults: Faults = {
    async 'single node killed under load'() {
      await node.stop('SIGKILL');
      await node.start();
    },
    async 'single node killed during recovery'() {
      await node.stop('SIGKILL');
      // Postgres writes it anew just before it replays its log.
      rmSync(inDatabase('postmaster.pid'));
      await killStartingOnceThereIs(inDatabase('postmaster.pid'));
      await node.start();
    },
    async 'single node killed during a migration'() {
      await node.stop('SIGTERM');
      addMigration();
      rmSync(inDatabase('halfway'));
      writeFileSync(inDatabase('hold'), '');
      await killStartingOnceThereIs(inDatabase('halfway'));
      rmSync(inDatabase('hold'));
      await node.start();
    },
    async 'disk full'() {
      const ballast = join(disk, 'ballast');
      node.mayExit = true;
      node.output = '';
      await trial.until('the node finds the disk full', () => {
        if (/No space left|ENOSPC/.test(node.output)) return true;
        const { bavail, bsize } = statfsSync(disk);
        appendFileSync(ballast, Buffer.alloc(bavail * bsize));
        return false;
      });
      await sleep(FULL_FOR_MS);
      rmSync(ballast);
      // It either goes on by itself, or has ended and is started again.
      const probe = { path: '/v1/actors/journal/probe/probe', body: {} };
      await trial.until('the node takes writes again', async () => {
        if (node.url) return trial.balancer.attempt(probe);
        trial.count('exits on a full disk');
        await node.start();
        return false;
      });
      node.mayExit = false;
    },
  };
  return { killFirstStart, faults };
}
