// Builds and starts what is in loadtest/peers.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Installation, type InstallationOptions } from '../lab/installation.ts';
import { ServerProcess } from '../lab/server-process.ts';
import { runSql } from '../lab/services.ts';

export const PEERS_FOLDER = fileURLToPath(new URL('../peers/', import.meta.url));
const JAVA_FOLDER = join(PEERS_FOLDER, 'kafka-streams');
const RUNNING = /^running$/m;

export function installPeers(): void {
  if (['bullmq', '@restatedev'].every((name) => existsSync(join(PEERS_FOLDER, 'node_modules', name)))) return;
  // Without scripts, so that no package reports its installation.
  execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], {
    cwd: PEERS_FOLDER,
    stdio: 'inherit',
  });
}

export function buildKafkaStreams(): void {
  execFileSync('mvn', ['-B', '-q', 'compile', 'dependency:copy-dependencies'], { cwd: JAVA_FOLDER, stdio: 'inherit' });
}

export const nodePeer = (name: string, env: Record<string, string>) =>
  new ServerProcess(env, PEERS_FOLDER, [`${name}.js`]);

export const bullmqWorker = (env: Record<string, string>) =>
  new ServerProcess(env, PEERS_FOLDER, ['bullmq-worker.js'], { program: process.execPath, ready: RUNNING });

/** It answers a write only after an fsync, as Postgres does. */
export function durableRedis(folder: string, socket: string): ServerProcess {
  const settings = { port: '0', unixsocket: socket, save: '', appendonly: 'yes', appendfsync: 'always' };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  return new ServerProcess({}, folder, args, { program: 'redis-server', ready: /ready to accept connections/i });
}

export function kafkaStreams(env: Record<string, string>, mainClass = 'CountLikes'): ServerProcess {
  const options = ['-Xmx1g', '-XX:+UseParallelGC', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'];
  const args = [...options, '-cp', 'target/classes:target/dependency/*', mainClass];
  return new ServerProcess(env, JAVA_FOLDER, args, { program: 'java', ready: RUNNING });
}

export async function whileRunning<Result>(processes: ServerProcess[], use: () => Promise<Result>): Promise<Result> {
  try {
    for (const server of processes) await server.start();
    return await use();
  } finally {
    await Promise.all(processes.map((server) => server.stop('SIGKILL')));
  }
}

/** A folder, and a database with the peers' tables. */
export async function withPeerHome<Result>(
  use: (home: Installation, databaseUrl: string) => Promise<Result>,
  options?: InstallationOptions,
) {
  const home = new Installation();
  try {
    const databaseUrl = (await home.create('postgres', options)).env.DATABASE_URL as string;
    await runSql(databaseUrl, readFileSync(join(PEERS_FOLDER, 'tables.sql'), 'utf8'));
    return await use(home, databaseUrl);
  } finally {
    await home.destroy();
  }
}
