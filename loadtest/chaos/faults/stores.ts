// Faults of Postgres and Redis.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '../../../scripts/services/programs.mjs';
import type { Cluster } from '../cluster.ts';
import { commitAt, isBatch, isLoneCommit, type PostgresRequest } from '../postgres-requests.ts';
import type { Service } from '../services.ts';
import type { Faults } from '../trial.ts';
import { hold } from './nodes.ts';

const DOWN_FOR_MS = 1500;

async function restart(service: Service, signal: NodeJS.Signals, downForMs = DOWN_FOR_MS): Promise<void> {
  await service.stop(signal);
  await sleep(downForMs);
  await service.start();
}

export function postgresFaults(cluster: Cluster) {
  const { postgres } = cluster.services;
  /** Postgres gets the request up to `cutAt`, and the node never hears what came of it. */
  const cut =
    (matches: (request: PostgresRequest) => boolean, cutAt?: (request: PostgresRequest) => number | undefined) =>
    async () => {
      const { request, toPostgres, toSender } = await hold(cluster, matches);
      toPostgres.write(request.bytes.subarray(0, cutAt?.(request)));
      toSender.destroy();
    };
  return {
    'connection cut during COMMIT': cut(isBatch),
    'Postgres restarted': () => restart(postgres, 'SIGINT'),
    'connection cut just before COMMIT': cut(isBatch, commitAt),
    // It ends at once without a checkpoint, and recovers from its write-ahead log.
    'Postgres crashed': () => restart(postgres, 'SIGQUIT'),
    "connection cut during a projection's COMMIT": cut(isLoneCommit),
  } satisfies Faults;
}

export function redisFaults({ services: { redis } }: Cluster): Faults {
  async function command(name: string): Promise<void> {
    const answer = await run('redis-cli', ['-p', String(redis.port), name]);
    if (!answer.startsWith('OK')) throw new Error(`Redis answered ${name} with ${answer}`);
  }
  return {
    'Redis stopped': () => restart(redis, 'SIGKILL', 2 * DOWN_FOR_MS),
    'Redis flushed': () => command('flushall'),
    async 'Redis back with old data'() {
      await command('save');
      await sleep(2 * DOWN_FOR_MS);
      await restart(redis, 'SIGKILL', 0);
      rmSync(join(redis.folder, 'dump.rdb'));
    },
  };
}
