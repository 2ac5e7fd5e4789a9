// New comments at three times the rate that can be kept up, and then one key that gets more than it can apply.
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitTotal, readTotal } from './bench/totals.ts';
import { commentsPath, postComments, targetOf, tokenOf, WORKLOADS } from './bench/workloads.ts';
import { Client, upTo, waitUntil } from './lab/client.ts';
import { type Installation, type Mode, withHubbub } from './lab/installation.ts';
import { metered, partsOf } from './lab/meter.ts';
import { PacedSender } from './lab/paced.ts';
import { machine, median, percentile, whole } from './lab/report.ts';
import { type PlannedRequest, runWrk } from './lab/wrk.ts';
import { type Condition, judge, laterThirds, readStatus, watched } from './watched/watched.ts';

const FACTOR = 3;
const SAMPLE_EVERY_MS = 5000;
const MOST_CONNECTIONS = 16_000;
const READS_PER_SECOND = 50;
const HOT = { seconds: 10, turnMs: 1, othersPerSecond: 100 };

export interface OverloadOptions {
  mode: Mode;
  seconds: number;
  burst: number;
  backlogLimit: number;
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

async function isDrained(client: Client): Promise<boolean> {
  const { partitions, projections } = await readStatus(client);
  return partitions.every(({ backlog, mail }) => backlog + mail === 0) && projections.every((row) => !row.lagChanges);
}

async function watchBacklog(hubbub: Installation, client: Client, seconds: number) {
  const [memory, waiting]: [number[], number[]] = [[], []];
  const endsAt = performance.now() + 1000 * seconds;
  while (performance.now() + SAMPLE_EVERY_MS < endsAt) {
    const sample = () => Promise.all([readStatus(client), sleep(SAMPLE_EVERY_MS)]);
    const { result, peakMiB } = await metered(partsOf({ nodes: hubbub.nodes, env: {} }), sample);
    const [{ partitions, projections }] = result;
    const backlog = partitions.reduce((sum, row) => sum + row.backlog + row.mail, 0);
    const unseen = Math.max(...projections.map(({ lagChanges }) => lagChanges));
    memory.push(peakMiB.server as number);
    waiting.push(backlog + unseen);
    console.log(
      `${whole(backlog)} events and ${whole(unseen)} changes wait, in ${whole(peakMiB.server as number)} MiB`,
    );
  }
  return { memory, waiting };
}

async function flood(
  hubbub: Installation,
  client: Client,
  ids: string[],
  options: OverloadOptions,
): Promise<Condition[]> {
  const { url } = hubbub.first;
  let plannedCount = 0;
  let total = ids.length;
  const plan = (count: number) => upTo(count).map(() => WORKLOADS.comments.request(plannedCount++, ids));

  // From the first request until all of a burst is readable. The first burst warms the server up.
  let peak = 0;
  for (const _ of upTo(2)) {
    const { okCount, startedAt } = await runWrk(url, plan(options.burst), {
      seconds: 60,
      connections: 256,
      once: true,
    });
    total += okCount;
    peak = Math.max(peak, (1000 * okCount) / ((await awaitTotal(client, 'comments', total)) - startedAt));
  }
  console.log(`The peak is ${whole(peak)} comments a second.`);

  const rate = Math.ceil(FACTOR * peak);
  const [writer, reader] = [new PacedSender(), new PacedSender()];
  const plannedReads = upTo(READS_PER_SECOND * options.seconds).map((index) => ({
    method: 'GET',
    path: index % 2 ? commentsPath(targetOf(index >> 1)) : `/v1/comments/${ids[index % ids.length]}`,
  }));
  const write = writer.prepare(plan(rate * options.seconds), rate);
  const read = reader.prepare(plannedReads, READS_PER_SECOND);
  // Enough that slow answers do not hold the offered rate down.
  await writer.connect(url, Math.min(MOST_CONNECTIONS, 4 * rate));
  await reader.connect(url, 8 * READS_PER_SECOND);

  const startedAt = performance.now();
  const countApplied = async () => {
    await sleep(1000 * options.seconds);
    return (1000 * ((await readTotal(client, 'comments')) - total)) / (performance.now() - startedAt);
  };
  const [writes, reads, goodput, { memory, waiting }] = await Promise.all([
    write().finally(() => writer.close()),
    read().finally(() => reader.close()),
    countApplied(),
    watchBacklog(hubbub, client, options.seconds),
  ]);
  const { statuses } = writes;
  const [acceptedCount, refusedCount] = [countOf(statuses, 202), countOf(statuses, 429, 503)];
  await awaitTotal(client, 'comments', total + acceptedCount);
  await waitUntil('the backlog has drained', () => isDrained(client));
  const drainSeconds = (performance.now() - startedAt) / 1000 - options.seconds;
  const offered = statuses.length / writes.seconds;
  const [acceptedMs, refusalsMs] = [true, false].map((isAccepted) =>
    writes.latenciesMs.filter((_, at) => (statuses[at] === 202) === isAccepted),
  ) as [number[], number[]];
  const readCount = countOf(reads.statuses, 200);
  const level = (name: string, samples: number[], unit: string): Condition => {
    const [middle, last] = laterThirds(samples);
    return [`${name} grows by at most 15%`, `${whole(middle)} to ${whole(last)} ${unit}`, last <= 1.15 * middle];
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
    level('Resident memory', memory, 'MiB'),
    level('What waits', waiting, 'events and changes'),
    [
      'Every read gets 200',
      `${whole(readCount)} of ${whole(plannedReads.length)} (${spread(reads.latenciesMs)})`,
      readCount === plannedReads.length,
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

export function overload(options: OverloadOptions): Promise<void> {
  const { mode, seconds, backlogLimit } = options;
  console.log(`${machine()}\n${mode}: ${seconds} s at ${FACTOR}x, with a backlogLimit of ${whole(backlogLimit)}`);
  return withHubbub(mode, watched({ settings: { backlogLimit } }), async (hubbub) => {
    const client = new Client([hubbub.first]);
    const ids = await postComments(client, 2000);
    const conditions = await flood(hubbub, client, ids, options);
    const asFailure = (error: Error): Condition[] => [['The hot key is tested', error.message, false]];
    conditions.push(...(await hotKey(hubbub.first.url, client, ids).catch(asFailure)));
    await client.close();
    judge(conditions);
  });
}
