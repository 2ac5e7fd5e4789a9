// New comments at three times the rate that can be kept up, and then one key that gets more than it can apply.
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitTotal, readTotal } from './bench/totals.ts';
import { commentsPath, postComments, targetOf, tokenOf, WORKLOADS } from './bench/workloads.ts';
import { Client, upTo, waitUntil } from './lab/client.ts';
import { type Installation, type Mode, withHubbub } from './lab/installation.ts';
import { metered, partsOf } from './lab/meter.ts';
import { type PacedResult, PacedSender } from './lab/paced.ts';
import { machine, median, percentile, whole } from './lab/report.ts';
import { type PlannedRequest, runWrk } from './lab/wrk.ts';
import { type Condition, judge, laterThirds, readStatus, watched } from './watched/watched.ts';

const FACTOR = 3;
const STRETCH_SECONDS = 5;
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
  const stretches = upTo(Math.ceil(options.seconds / STRETCH_SECONDS)).map((stretch) => {
    const reads = upTo(READS_PER_SECOND * STRETCH_SECONDS).map((index) => ({
      method: 'GET',
      path:
        index % 2 ? commentsPath(targetOf(index >> 1)) : `/v1/comments/${ids[(stretch * 250 + index) % ids.length]}`,
    }));
    return [writer.prepare(plan(rate * STRETCH_SECONDS), rate), reader.prepare(reads, READS_PER_SECOND)];
  });
  await Promise.all([writer.connect(url, Math.min(4000, rate)), reader.connect(url, 100)]);

  const [writes, reads]: [PacedResult[], PacedResult[]] = [[], []];
  const [memory, waiting]: [number[], number[]] = [[], []];
  const { server } = partsOf(hubbub);
  const startedAt = performance.now();
  const sampling: Promise<void>[] = [];
  for (const stretch of stretches) {
    const { result, peakMiB } = await metered({ server } as never, () => Promise.all(stretch.map((send) => send())));
    const [written, read] = result as [PacedResult, PacedResult];
    writes.push(written);
    reads.push(read);
    memory.push(peakMiB.server as number);
    // Beside the next stretch, so that the load does not let up.
    sampling.push(
      readStatus(client).then(({ partitions, projections }) => {
        const backlog = partitions.reduce((sum, row) => sum + row.backlog + row.mail, 0);
        const lag = Math.max(...projections.map(({ lagSeconds }) => lagSeconds));
        waiting.push(backlog + Math.max(...projections.map(({ lagChanges }) => lagChanges)));
        const accepted = `${whole(countOf(written.statuses, 202))} of ${whole(written.statuses.length)} accepted`;
        console.log(
          `${accepted}, ${whole(backlog)} waiting, lists ${lag.toFixed(1)} s behind, ${whole(peakMiB.server as number)} MiB`,
        );
      }),
    );
  }
  const endedAt = performance.now();
  const goodput = (1000 * ((await readTotal(client, 'comments')) - total)) / (performance.now() - startedAt);
  for (const sender of [writer, reader]) sender.close();
  await Promise.all(sampling);

  const statuses = writes.flatMap((result) => result.statuses);
  const [acceptedCount, refusedCount] = [countOf(statuses, 202), countOf(statuses, 429, 503)];
  await awaitTotal(client, 'comments', total + acceptedCount);
  await waitUntil('the backlog has drained', () => isDrained(client));
  const drainSeconds = (performance.now() - endedAt) / 1000;
  const offered = (1000 * statuses.length) / (endedAt - startedAt);
  const refusalsMs = writes.flatMap((result) => result.latenciesMs.filter((_, at) => result.statuses[at] !== 202));
  const readStatuses = reads.flatMap((result) => result.statuses);
  const [readCount, plannedReads] = [countOf(readStatuses, 200), stretches.length * READS_PER_SECOND * STRETCH_SECONDS];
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
      `${whole(acceptedCount)} accepted, ${whole(refusedCount)} refused (${spread(refusalsMs)})`,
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
      `${whole(readCount)} of ${whole(plannedReads)} (${spread(reads.flatMap((result) => result.latenciesMs))})`,
      readCount === plannedReads,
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
