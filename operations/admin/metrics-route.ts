// GET /metrics, and the figures that have to be fetched for each scrape.

import type { FastifyInstance } from 'fastify';
import type { Redis } from 'ioredis';
import type { App } from '../../api/app.ts';
import { checkAllowed, identify } from '../../ingress/http/access.ts';
import type { Tokens } from '../../ingress/http/tokens.ts';
import type { Clock } from '../../platform/clock.ts';
import { withDeadline } from '../../platform/deadline.ts';
import type { Metrics, Sample } from '../../platform/telemetry/metrics.ts';
import type { ProjectionStatus } from '../../projections/status.ts';
import type { WriteWatch } from '../../store/write-watch.ts';
import type { Stores } from '../services.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import { hasMetricsToken } from './metrics-token.ts';
import { loadStatus } from './status.ts';
import type { StreamStatus } from './stream-status.ts';

const LONGEST_WAIT_MS = 3000;

interface MetricsServices {
  app: App;
  backends: Stores & { writes?: Pick<WriteWatch, 'refusal'> };
  backlogs: BacklogWatch;
  tokens: Tokens;
  secrets: readonly string[];
  clock: Clock;
  metrics: Metrics;
}

type Probe<Value> = () => Promise<Value | undefined>;

/** Shares one load among all who ask meanwhile. A service that fails or hangs gives undefined, and no samples. */
function probe<Value>(load: () => Promise<Value>): Probe<Value> {
  let loading: Promise<Value> | undefined;
  return () => {
    loading ??= load().finally(() => (loading = undefined));
    return withDeadline(loading, LONGEST_WAIT_MS).catch(() => undefined);
  };
}

function gaugesOf<Value>(metrics: Metrics, source: Probe<Value>) {
  return (name: string, help: string, read: (value: Value) => number) =>
    metrics.gauge(name, help, [], async () => {
      const value = await source();
      return value ? [[{}, read(value)]] : [];
    });
}

/** These describe the whole installation, so every node gives the same. */
function exportStatus({ app, backends, backlogs, clock, metrics }: MetricsServices): Probe<unknown> {
  const status = probe(() => loadStatus(backends.db, app, backlogs, clock()));
  const byPartition = (name: string, help: string, read: () => Promise<(number | null)[] | undefined>) =>
    metrics.gauge(name, help, ['partition'], async () =>
      ((await read()) ?? []).flatMap((value, index): Sample[] =>
        value === null ? [] : [[{ partition: String(index) }, value]],
      ),
    );
  const field = (name: 'mail' | 'lagSeconds') => async () => (await status())?.partitions.map((row) => row[name]);
  byPartition('hubbub_partition_lag_events', 'Events that wait in the log.', async () => backlogs.counts);
  byPartition('hubbub_partition_lag_seconds', 'At most how long the oldest of them has waited.', field('lagSeconds'));
  byPartition('hubbub_partition_mail', 'Messages between actors that wait.', field('mail'));

  const byProjection = (name: string, help: string, read: (projection: ProjectionStatus) => number) =>
    metrics.gauge(name, help, ['projection'], async () =>
      ((await status())?.projections ?? []).map((found): Sample => [{ projection: found.name }, read(found)]),
    );
  byProjection('hubbub_projection_lag_changes', 'Changes not yet projected.', ({ lagChanges }) => lagChanges);
  byProjection('hubbub_projection_lag_seconds', 'The age of the oldest of them.', ({ lagSeconds }) => lagSeconds);
  byProjection('hubbub_projection_failing', '1 while an error stops it.', ({ error }) => Number(error !== null));
  byProjection('hubbub_projection_filling', '1 during a fill, rebuild or verification.', ({ fill }) => Number(!!fill));

  for (const kind of ['consumer', 'sink'] as const) {
    const byStream = (name: string, help: string, read: (stream: StreamStatus) => number | null) =>
      metrics.gauge(`hubbub_${kind}_${name}`, help, [kind], async () =>
        ((await status())?.streams ?? []).flatMap((stream): Sample[] => {
          const value = stream.kind === kind ? read(stream) : null;
          return value === null ? [] : [[{ [kind]: stream.name }, value]];
        }),
      );
    byStream('lag_records', 'Records that wait.', ({ lagRecords }) => lagRecords);
    byStream('lag_seconds', 'How far behind the clock it is.', ({ lagSeconds }) => lagSeconds);
    byStream('failing', '1 while an error stops it.', ({ error }) => Number(error !== null));
  }

  const gauge = gaugesOf(metrics, status);
  gauge('hubbub_dead_letters', 'Dead letters that are kept.', ({ counts }) => counts.deadLetters);
  gauge('hubbub_timers', 'Timers that are set.', ({ counts }) => counts.timers);
  gauge('hubbub_effects', 'Effects and webhooks that have not ended.', ({ counts }) => counts.effects);
  gauge('hubbub_parked_messages', 'Messages that wait for a hold or for newer code.', ({ counts }) => counts.parked);
  return status;
}

function exportRedis(redis: Redis, metrics: Metrics): Probe<unknown> {
  const info = probe(async () => {
    const startedAt = performance.now();
    await redis.ping();
    return { pingSeconds: (performance.now() - startedAt) / 1000, text: await redis.info() };
  });
  const gauge = gaugesOf(metrics, info);
  const field =
    (name: string) =>
    ({ text }: { text: string }) =>
      Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(text)?.[1] ?? 0);
  gauge('hubbub_redis_ping_seconds', 'The round trip of a PING from this node.', ({ pingSeconds }) => pingSeconds);
  gauge('hubbub_redis_memory_bytes', 'The memory that Redis uses.', field('used_memory'));
  gauge('hubbub_redis_memory_limit_bytes', 'Its maxmemory, or 0 if it has none.', field('maxmemory'));
  gauge('hubbub_redis_connections', 'Its clients, from all nodes.', field('connected_clients'));
  return info;
}

function exportProcess(metrics: Metrics): void {
  metrics.total('process_cpu_seconds_total', 'CPU time of all threads.', [], () => {
    const { user, system } = process.cpuUsage();
    return [[{}, (user + system) / 1e6]];
  });
  metrics.gauge('process_resident_memory_bytes', 'Resident memory.', [], () => [[{}, process.memoryUsage.rss()]]);
  metrics.total('hubbub_main_thread_busy_seconds_total', 'Time in which the HTTP thread was not idle.', [], () => [
    [{}, performance.eventLoopUtilization().active / 1000],
  ]);
}

export function serveMetrics(server: FastifyInstance, services: MetricsServices): void {
  const { backends, backlogs, tokens, secrets, metrics } = services;
  const { redis } = backends.shared;
  const status = exportStatus(services);
  const probes = Object.entries({
    database: async () => !backends.writes?.refusal && status(),
    log: async () => backlogs.counts,
    ...(redis && { redis: exportRedis(redis, metrics) }),
  });
  metrics.gauge('hubbub_service_up', '1 if the service answers this node.', ['service'], () =>
    Promise.all(probes.map(async ([service, ask]): Promise<Sample> => [{ service }, Number(!!(await ask()))])),
  );
  exportProcess(metrics);

  const description = 'Needs the role admin or service, or the token that `hubbub metrics-token` prints.';
  const schema = { summary: 'Prometheus metrics', description, tags: ['health'], security: [{ token: [] }] };
  server.get('/metrics', { schema }, async ({ headers }, reply) => {
    if (!hasMetricsToken(headers.authorization, secrets)) {
      checkAllowed(['admin', 'service'], (await identify(headers, tokens))?.caller);
    }
    const text = await metrics.registry.metrics();
    return reply.type(metrics.registry.contentType).header('cache-control', 'no-store').send(text);
  });
}
