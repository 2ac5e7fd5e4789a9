// The last minutes of the whole installation, a sample a second, for the console's charts.
import { randomUUID } from 'node:crypto';
import type { MetricValueWithName } from 'prom-client';
import type { Clock } from '../../platform/clock.ts';
import type { Bus } from '../../platform/redis/shared-tier.ts';
import { type Metrics, SECONDS } from '../../platform/telemetry/metrics.ts';
import { decode, detach, encode } from '../../protocol/codec.ts';
import type { BacklogWatch } from './backlog-watch.ts';
import { type ActivitySample, isoTime } from './schemas.ts';

const TOPIC = 'activity';
const EVERY_MS = 1000;
const KEPT_SAMPLES = 180;
/** Nodes tick out of step, so a report may have to stand in for a late one. */
const STALE_AFTER_MS = 1500;

/** Accepted, handled and failed; then how many became visible within each bound of SECONDS, and within any time. */
type Figures = number[];

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const rounded = (value: number) => Math.round(value * 10) / 10;

async function readTotals({ registry }: Metrics): Promise<Figures> {
  const read = async (name: string): Promise<MetricValueWithName<string>[]> =>
    (await registry.getSingleMetric(name)?.get())?.values ?? [];
  const total = (series: { value: number }[]) => sum(series.map(({ value }) => value));
  const messages = await read('hubbub_messages_total');
  const visible = await read('hubbub_visible_seconds');
  return [
    total(await read('hubbub_events_accepted_total')),
    total(messages.filter(({ labels }) => labels.status !== 'pending')),
    total(messages.filter(({ labels }) => labels.status === 'failed')),
    ...[...SECONDS, '+Inf'].map((bound) => total(visible.filter(({ labels }) => labels.le === bound))),
  ];
}

/** Estimated as Prometheus does, by a straight line through the bucket. */
export function quantileMs(share: number, cumulative: number[]): number | null {
  const rank = share * (cumulative.at(-1) ?? 0);
  if (rank === 0) return null;
  const index = cumulative.findIndex((count) => count >= rank);
  const below = cumulative[index - 1] ?? 0;
  const from = SECONDS[index - 1] ?? 0;
  const to = SECONDS[index] ?? from;
  return rounded(1000 * (from + ((to - from) * (rank - below)) / ((cumulative[index] as number) - below)));
}

/** Each node tells the others its rates. It is for display: nothing depends on it. */
export function watchActivity(bus: Bus, metrics: Metrics, backlogs: BacklogWatch, clock: Clock) {
  const ownId = randomUUID();
  const samples: ActivitySample[] = [];
  const others = new Map<string, { rates: Figures; heardAt: number }>();
  let last = { totals: [] as Figures, at: performance.now() };

  async function tick() {
    const totals = await readTotals(metrics);
    const at = performance.now();
    const own = totals.map((total, index) => ((total - (last.totals[index] ?? 0)) * 1000) / (at - last.at));
    last = { totals, at };
    bus.publish(TOPIC, detach(encode([ownId, own])));
    for (const [id, { heardAt }] of others) if (at - heardAt >= STALE_AFTER_MS) others.delete(id);
    const [accepted = 0, handled = 0, failed = 0, ...visible] = own.map(
      (rate, index) => rate + sum([...others.values()].map(({ rates }) => rates[index] ?? 0)),
    );
    samples.push({
      at: isoTime(clock()),
      acceptedPerSecond: rounded(accepted),
      handledPerSecond: rounded(handled),
      failedPerSecond: rounded(failed),
      visibleMedianMs: quantileMs(0.5, visible),
      visibleP99Ms: quantileMs(0.99, visible),
      backlog: backlogs.counts ? sum(backlogs.counts) : null,
    });
    if (samples.length > KEPT_SAMPLES) samples.shift();
  }

  const stopListening = bus.subscribe(TOPIC, (payload) => {
    const [id, rates] = decode<[string, Figures]>(payload);
    if (id !== ownId) others.set(id, { rates, heardAt: performance.now() });
  });
  const timer = setInterval(() => void tick(), EVERY_MS).unref();
  return {
    samples,
    stop() {
      stopListening();
      clearInterval(timer);
    },
  };
}
