// Three Kafka brokers, a Postgres and a Redis that belong to one run.
import { randomInt } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isListening, stopDaemon } from '../../scripts/services/daemon.mjs';
import { newClusterId, startKafka } from '../../scripts/services/kafka.mjs';
import { startPostgres } from '../../scripts/services/postgres.mjs';
import { startRedis } from '../../scripts/services/redis.mjs';
import { upTo } from '../lab/client.ts';

export interface Service {
  folder: string;
  port: number;
  start(): Promise<void>;
  stop(signal: NodeJS.Signals): Promise<unknown>;
}

export interface Services {
  brokers: Service[];
  postgres: Service;
  redis: Service;
}

/** Below the range that the system hands out, so that no connection takes the port of a service that is down. */
async function firstFreePort(count: number): Promise<number> {
  for (;;) {
    const first = randomInt(20_000, 30_000);
    if (!(await Promise.all(upTo(count).map((at) => isListening(first + at)))).includes(true)) return first;
  }
}

/** Starts the services for `use`, and removes them afterwards or when the process exits. */
export async function withServices<Result>(use: (services: Services) => Promise<Result>): Promise<Result> {
  const root = mkdtempSync(join(tmpdir(), 'hubbub-chaos-services-'));
  // Postgres may run as another user.
  chmodSync(root, 0o755);
  const firstPort = await firstFreePort(8);
  const service = (name: string, at: number, start: typeof startRedis): Service => {
    const [folder, port] = [join(root, name), firstPort + at];
    mkdirSync(folder, { mode: 0o755 });
    return {
      folder,
      port,
      start: () => start(folder, { port, detached: false }),
      stop: (signal) => stopDaemon(folder, signal),
    };
  };

  const clusterId = newClusterId();
  const controllerPort = (at: number) => firstPort + 3 + at;
  const properties = {
    'controller.quorum.voters': upTo(3)
      .map((at) => `${at}@127.0.0.1:${controllerPort(at)}`)
      .join(),
    'offsets.topic.replication.factor': 3,
    'num.network.threads': 1,
    'num.io.threads': 2,
    'group.coordinator.threads': 1,
    // Kafka notices a dead broker, and gives a returned one its partitions back, sooner than by default.
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 500,
    'leader.imbalance.check.interval.seconds': 3,
  };
  const brokers = upTo(3).map((at) =>
    service(`kafka-${at}`, at, (folder, options) =>
      startKafka(folder, {
        ...{ ...options, controllerPort: controllerPort(at), clusterId, isShortLived: true },
        properties: { ...properties, 'node.id': at },
      }),
    ),
  );
  const [postgres, redis] = [service('postgres', 6, startPostgres), service('redis', 7, startRedis)];
  const all = [...brokers, postgres, redis];

  // Postgres passes SIGQUIT on to its children.
  const lastSignal = (one: Service) => (one === postgres ? 'SIGQUIT' : 'SIGKILL');
  const remove = () => rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  const abandon = () => {
    for (const one of all) {
      const pidFile = join(one.folder, 'pid');
      try {
        if (existsSync(pidFile)) process.kill(Number(readFileSync(pidFile, 'utf8')), lastSignal(one));
      } catch {
        // It has ended by itself.
      }
    }
    remove();
  };
  process.on('exit', abandon);
  try {
    await allEnded(all.map((one) => one.start()));
    return await use({ brokers, postgres, redis });
  } finally {
    await Promise.all(all.map((one) => one.stop(lastSignal(one))));
    process.off('exit', abandon);
    remove();
  }
}

/** Like Promise.all, but nothing is still running when it rejects. */
export async function allEnded<Result>(work: Promise<Result>[]): Promise<Result[]> {
  const all = Promise.all(work);
  await Promise.allSettled([all, ...work]);
  return all;
}
