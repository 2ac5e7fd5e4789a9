// New comments at three times the rate that can be kept up, and then one key that gets more than it can apply.
import { setTimeout as sleep } from 'node:timers/promises';
import { postComments, tokenOf, WORKLOADS } from './bench/workloads.ts';
import { Flood, READS_PER_SECOND } from './flood.ts';
import { Client, upTo } from './lab/client.ts';
import { type Mode, withHubbub } from './lab/installation.ts';
import { PacedSender } from './lab/paced.ts';
import { withOwnCore } from './lab/pinning.ts';
import { machine, median, percentile, whole } from './lab/report.ts';
import type { PlannedRequest } from './lab/wrk.ts';
import { type Condition, judge, laterThirds, watched } from './watched/watched.ts';

const FACTOR = 3;
const PARTITIONS = 16;
const HOT = { seconds: 10, turnMs: 1, othersPerSecond: 100 };

export interface OverloadOptions {
  mode: Mode;
  seconds: number;
  burst: number;
  backlogLimit: number;
  shareCores?: boolean;
}

interface Scene {
  url: string;
  client: Client;
  ids: string[];
  flood: Flood;
  burstRate: number;
}

const countOf = (statuses: number[], ...wanted: number[]) =>
  statuses.filter((status) => wanted.includes(status)).length;
const spread = (ms: number[]) => `p50 ${whole(percentile(ms, 0.5))} ms, p99 ${whole(percentile(ms, 0.99))} ms`;

async function sendPaced(url: string, connections: number, requests: PlannedRequest[], perSecond: number) {
  const sender = await new PacedSender().connect(url, connections);
  return sender
    .prepare(requests, perSecond)()
    .finally(() => sender.close());
}

async function threefold(flood: Flood, peak: number, { seconds, backlogLimit }: OverloadOptions): Promise<Condition[]> {
  const { writes, reads, goodput, memory, waiting, drainSeconds } = await flood.offer(
    Math.ceil(FACTOR * peak),
    seconds,
  );
  const { statuses } = writes;
  const [acceptedCount, refusedCount] = [countOf(statuses, 202), countOf(statuses, 429, 503)];
  const offered = statuses.length / writes.seconds;
  const [acceptedMs, refusalsMs] = [true, false].map((isAccepted) =>
    writes.latenciesMs.filter((_, at) => (statuses[at] === 202) === isAccepted),
  ) as [number[], number[]];
  const readCount = countOf(reads.statuses, 200);
  const level = (name: string, samples: number[], unit: string, allowed = 0): Condition => {
    const [middle, last] = laterThirds(samples);
    return [name, `${whole(middle)} to ${whole(last)} ${unit}`, last <= Math.max(1.15 * middle, allowed)];
  };
  return [
    [
      'At least 2.8x the peak is offered',
      `${whole(offered)} a second, ${(offered / peak).toFixed(2)}x`,
      offered >= 2.8 * peak,
    ],
    [
      'The surplus gets 429 or 503',
      `${whole(acceptedCount)} accepted (${spread(acceptedMs)}), ${whole(refusedCount)} refused (${spread(refusalsMs)})`,
      refusedCount > 0 && acceptedCount + refusedCount === statuses.length,
    ],
    [
      'Goodput is over 80% of the peak',
      `${whole(goodput)} of ${whole(peak)} a second, ${whole((100 * goodput) / peak)}%`,
      goodput > 0.8 * peak,
    ],
    level('Resident memory grows by at most 15%', memory, 'MiB'),
    level('What waits does too, or is within the limit', waiting, 'events and changes', PARTITIONS * backlogLimit),
    [
      'Every read gets 200',
      `${whole(readCount)} of ${whole(READS_PER_SECOND * seconds)} (${spread(reads.latenciesMs)})`,
      readCount === READS_PER_SECOND * seconds,
    ],
    ['The backlog drains within 2 minutes, to one row for each 202', `${whole(drainSeconds)} s`, drainSeconds < 120],
  ];
}

async function hotKey(url: string, client: Client, ids: string[]): Promise<Condition[]> {
  const work = { method: 'POST', path: '/v1/actors/slow/hot/work', token: tokenOf(0), body: { ms: HOT.turnMs } };
  const rate = (FACTOR * 1000) / HOT.turnMs;
  const headers = { prefer: 'wait=30' };
  const likes = upTo(HOT.seconds * HOT.othersPerSecond).map((index) => ({
    ...WORKLOADS.likes.request(index, ids),
    headers,
  }));
  // The nodes see that the flood is over.
  await sleep(2500);
  const [hot, others] = await Promise.all([
    sendPaced(
      url,
      500,
      upTo(HOT.seconds * rate).map(() => work),
      rate,
    ),
    sendPaced(url, 5 * HOT.othersPerSecond, likes, HOT.othersPerSecond),
  ]);
  const [acceptedCount, refusedCount] = [countOf(hot.statuses, 202), countOf(hot.statuses, 503)];
  const { result } = await client.call<{ result: number }>('POST', work.path, { ...work, headers });
  const appliedCount = countOf(others.statuses, 200);
  return [
    [
      'A hot key is refused its surplus, and applies the rest',
      `${whole(acceptedCount)} accepted, ${whole(refusedCount)} refused`,
      refusedCount > 0 && result === acceptedCount + 1,
    ],
    [
      'Meanwhile every like on other keys has its outcome, half of them within 1 s',
      `${whole(appliedCount)} of ${whole(likes.length)} (${spread(others.latenciesMs)})`,
      appliedCount === likes.length && median(others.latenciesMs) < 1000,
    ],
  ];
}

/** Runs `use` on a fresh Hubbub that two bursts have warmed up. */
function withFlood<Result>(options: OverloadOptions, use: (scene: Scene) => Promise<Result>): Promise<Result> {
  return withHubbub(options.mode, watched({ settings: { backlogLimit: options.backlogLimit } }), async (hubbub) => {
    const client = new Client([hubbub.first]);
    const ids = await postComments(client, 2000);
    const flood = new Flood(hubbub, client, ids);
    async function run(): Promise<Result> {
      const burstRate = Math.max(await flood.burst(options.burst), await flood.burst(options.burst));
      return use({ url: hubbub.first.url, client, ids, flood, burstRate });
    }
    return (options.shareCores ? run() : withOwnCore(hubbub, run)).finally(() => client.close());
  });
}

export async function overload(options: OverloadOptions): Promise<void> {
  const { mode, seconds, backlogLimit } = options;
  console.log(`${machine()}\n${mode}: ${seconds} s at ${FACTOR}x, with a backlogLimit of ${whole(backlogLimit)}`);
  // A burst meets small tables and leaves its notices for later, so its rate is more than can be kept up.
  const peak = await withFlood(options, async ({ flood, burstRate }) => {
    const { goodput } = await flood.offer(Math.ceil(burstRate), seconds);
    console.log(`A burst goes at ${whole(burstRate)} a second. Kept up, that gives a peak of ${whole(goodput)}.`);
    return goodput;
  });
  await withFlood(options, async ({ url, client, ids, flood }) => {
    const conditions = await threefold(flood, peak, options);
    const asFailure = (error: Error): Condition[] => [['The hot key is tested', error.message, false]];
    judge([...conditions, ...(await hotKey(url, client, ids).catch(asFailure))]);
  });
}
