import type { FastifyInstance, onSendHookHandler } from 'fastify';
import { type Metrics, type Sample, SECONDS } from '../../platform/telemetry/metrics.ts';
import type { Request } from './server.ts';

/** Shown from a route's first answer on, since Prometheus sees no increase in a series' first sample. */
const FAULT_STATUSES = [500, 503];
const SUM = SECONDS.length + 1;

interface Tally {
  labels: { method: string; route: string };
  byStatus: Map<number, number>;
  durations: Float64Array;
}

/** Measures the routes added from now on. Each has plain numbers of its own, and labels are made only for a scrape. */
export function measureRoutes(server: FastifyInstance, metrics: Metrics): void {
  const tallies: Tally[] = [];
  server.addHook('onRoute', (route) => {
    if (route.websocket) return;
    const byStatus = new Map<number, number>();
    const durations = new Float64Array(SUM + 1);
    tallies.push({ labels: { method: String(route.method), route: route.url }, byStatus, durations });
    // An onResponse hook would cost each request two more listeners.
    const count: onSendHookHandler = ({ raw }, { statusCode: status }, _, done) => {
      const seconds = (performance.now() - (raw as Request).arrivedAt) / 1000;
      let bucket = 0;
      while (bucket < SECONDS.length && seconds > (SECONDS[bucket] as number)) bucket++;
      (durations[bucket] as number)++;
      (durations[SUM] as number) += seconds;
      byStatus.set(status, (byStatus.get(status) ?? 0) + 1);
      done();
    };
    route.onSend = [route.onSend ?? [], count].flat();
  });

  const used = () => tallies.filter(({ byStatus }) => byStatus.size > 0);
  metrics.total('hubbub_http_requests_total', 'Requests answered.', ['method', 'route', 'status'], () =>
    used().flatMap(({ labels, byStatus }) =>
      [...new Set([...byStatus.keys(), ...FAULT_STATUSES])].map(
        (status): Sample => [{ ...labels, status: String(status) }, byStatus.get(status) ?? 0],
      ),
    ),
  );
  metrics.tallies('hubbub_http_request_seconds', 'From the headers of a request to the start of its answer.', () =>
    used().map(({ labels, durations }) => [labels, durations]),
  );
}
