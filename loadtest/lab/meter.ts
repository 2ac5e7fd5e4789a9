// CPU time and peak memory of a server and the services behind it, from Linux's /proc.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { servicesFolder } from '../../scripts/services/folder.mjs';
import type { Installation } from './installation.ts';

const SAMPLE_EVERY_MS = 500;
const POSTGRES_UPKEEP = /^postgres: (checkpointer|background writer|walwriter|autovacuum launcher)/;

/** The process ids of each part, such as `server` or `postgres`. They are asked for again at every sample. */
export type Parts = Record<string, () => number[]>;

export interface Usage {
  cpuSeconds: Record<string, number>;
  /** The server's, by the kind of thread. */
  stageSeconds: Record<string, number>;
  peakMiB: Record<string, number>;
}

/** A process or thread may end at any moment. */
function unlessGone<Value>(read: () => Value, otherwise: Value): Value {
  try {
    return read();
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes((error as { code: string }).code)) throw error;
    return otherwise;
  }
}

const readProc = (path: string) => unlessGone(() => readFileSync(`/proc/${path}`, 'latin1'), '');
export const servicePid = (name: string): number => Number(readFileSync(join(servicesFolder(name), 'pid'), 'utf8'));

/** The backends and autovacuum workers of one database, and the processes that write for all databases. */
function postgresPids(databaseUrl: string, withUpkeep: boolean): number[] {
  const database = new URL(databaseUrl).pathname.slice(1);
  const parent = servicePid('postgres');
  const children = readProc(`${parent}/task/${parent}/children`).split(' ').filter(Boolean);
  return children.map(Number).filter((pid) => {
    const title = readProc(`${pid}/cmdline`);
    return title.includes(database) || (withUpkeep && POSTGRES_UPKEEP.test(title));
  });
}

export function partsOf({ nodes, env }: Pick<Installation, 'nodes' | 'env'>, { withUpkeep = true } = {}): Parts {
  const parts: Parts = { server: () => nodes.map((node) => node.process.pid as number) };
  const { DATABASE_URL: databaseUrl } = env;
  if (databaseUrl) parts.postgres = () => postgresPids(databaseUrl, withUpkeep);
  const used = { kafka: env.KAFKA_BROKERS, redis: env.REDIS_URL, jaeger: env.OTEL_EXPORTER_OTLP_ENDPOINT };
  for (const [name, address] of Object.entries(used)) if (address) parts[name] = () => [servicePid(name)];
  return parts;
}

/** Pages that the processes share, such as Postgres's buffers, count once. */
function residentMiB(pids: number[]): number {
  let [ownKiB, sharedKiB] = [0, 0];
  for (const pid of pids) {
    const status = readProc(`${pid}/status`);
    const field = (name: string) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1] ?? 0);
    ownKiB += field('RssAnon');
    sharedKiB = Math.max(sharedKiB, field('RssFile') + field('RssShmem'));
  }
  return (ownKiB + sharedKiB) / 1024;
}

/** A worker names itself. The helpers are V8's collector and compiler, and the embedded database. */
function stageOf(pid: number, thread: string): string {
  if (thread === String(pid)) return 'main';
  return /^stage:(\w+)/.exec(readProc(`${pid}/task/${thread}/comm`))?.[1] ?? 'helpers';
}

/** What the parts use while `work` runs. */
export async function metered<Result>(parts: Parts, work: () => Promise<Result>): Promise<Usage & { result: Result }> {
  if (!existsSync('/proc/self/schedstat')) throw new Error("This test reads CPU time from Linux's /proc.");
  const usage: Usage = { cpuSeconds: {}, stageSeconds: {}, peakMiB: {} };
  const lastNanoseconds = new Map<string, number>();
  function sample(isCounted = true): void {
    for (const [part, list] of Object.entries(parts)) {
      const pids = list();
      usage.cpuSeconds[part] ??= 0;
      for (const pid of pids) {
        for (const thread of unlessGone(() => readdirSync(`/proc/${pid}/task`), [])) {
          const total = Number.parseInt(readProc(`${pid}/task/${thread}/schedstat`), 10);
          if (Number.isNaN(total)) continue;
          const seconds = isCounted ? (total - (lastNanoseconds.get(thread) ?? 0)) / 1e9 : 0;
          usage.cpuSeconds[part] += seconds;
          const stage = part === 'server' ? stageOf(pid, thread) : undefined;
          if (stage) usage.stageSeconds[stage] = (usage.stageSeconds[stage] ?? 0) + seconds;
          lastNanoseconds.set(thread, total);
        }
      }
      usage.peakMiB[part] = Math.max(usage.peakMiB[part] ?? 0, residentMiB(pids));
    }
  }
  sample(false);
  const timer = setInterval(sample, SAMPLE_EVERY_MS);
  const result = await work().finally(() => clearInterval(timer));
  sample();
  return { ...usage, result };
}
