import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const remedies = {
  java: 'Install Java 17 or later (Debian: apt-get install default-jre-headless).',
  mvn: 'Install Maven (Debian: apt-get install maven).',
  go: 'Install Go 1.24 or later from https://go.dev/dl.',
  'redis-server': 'Install Redis 7 or later (Debian: apt-get install redis-server).',
  initdb: 'Install Postgres 15 (Debian: apt-get install postgresql-15), or put its bin folder on PATH.',
  ps: 'Install it (Debian: apt-get install procps).',
};

/** Runs a program to its end and resolves with its standard output. */
export async function run(program, args, { input = '', ...options } = {}) {
  const running = promisify(execFile)(program, args, { maxBuffer: 64 * 1024 * 1024, ...options });
  // A program may end without reading its input; its exit status tells whether that matters.
  running.child.stdin?.on('error', () => {}).end(input);
  try {
    return (await running).stdout;
  } catch (error) {
    if (error.code === 'ENOENT') throw new Error(`${program} was not found. ${remedies[program] ?? ''}`);
    error.message += error.stdout?.slice(-2000) ?? '';
    throw error;
  }
}
