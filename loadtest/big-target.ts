// What a target with very many comments costs beside a small one, and how fast its hot page is served.
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { FilledTarget, type Listed } from './filled-target.ts';
import { Client, forEach, upTo, waitUntil } from './lab/client.ts';
import { type Mode, withHubbub } from './lab/installation.ts';
import { machine, median, printTable, whole, withSpread } from './lab/report.ts';
import { ServerProcess } from './lab/server-process.ts';
import { runWrk } from './lab/wrk.ts';

const PEER = fileURLToPath(new URL('./peers/same-bytes.ts', import.meta.url));
const WRITES_PER_SECOND = 1000;
const CONNECTIONS = 64;
/** Longer than any tier keeps a page. */
const PAGE_EXPIRY_MS = 550;

export interface BigTargetOptions {
  mode: Mode;
  /** Comments under the big target. The small one has a hundredth. */
  comments: number;
  rounds: number;
  seconds: number;
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Milliseconds for each write of a burst, until all are applied and the projections have caught up. */
async function costOfWrites(target: FilledTarget, count: number, write: (index: number) => Promise<unknown>) {
  const burst = async () => {
    await forEach(upTo(count), CONNECTIONS, write);
    await target.reply(true);
    await target.drain();
  };
  return (await timed(burst)) / count;
}

async function compareCosts(client: Client, targets: FilledTarget[], { rounds, seconds }: BigTargetOptions) {
  const lastPages = new Map<FilledTarget, string>();
  for (const target of targets) lastPages.set(target, await target.findLastPage());
  const burstSize = 100 * seconds;
  const uncached = async (path: string) => {
    await sleep(PAGE_EXPIRY_MS);
    return timed(() => client.call('GET', path));
  };
  const costs: [name: string, samples: number, (target: FilledTarget, sample: number) => Promise<number>][] = [
    ['Uncached hot page', rounds * seconds, (target) => uncached(target.path)],
    ['Uncached last page', rounds * seconds, (target) => uncached(lastPages.get(target) as string)],
    [
      'Like',
      rounds,
      (target, sample) =>
        costOfWrites(target, burstSize, (index) => target.like(target.someRoot(sample * burstSize + index), true)),
    ],
    ['Reply', rounds, (target) => costOfWrites(target, burstSize, () => target.reply(true))],
  ];
  const rows: string[][] = [];
  for (const [name, sampleCount, measure] of costs) {
    const samples = targets.map((): number[] => []);
    for (const sample of upTo(sampleCount)) {
      for (const [index, target] of targets.entries()) samples[index]?.push(await measure(target, sample));
    }
    const [small = 0, big = 0] = samples.map(median);
    rows.push([name, small.toFixed(3), big.toFixed(3), `${(big / small).toFixed(2)}x`]);
  }
  printTable(['Median ms', ...targets.map(({ size }) => `${whole(size)} comments`), 'Ratio'], rows);
}

/** Sends likes and replies, nine to one, while `work` runs, and times how long likes take to show on the hot page. */
async function whileWriting(client: Client, target: FilledTarget, work: () => Promise<number>) {
  const shownLikes = async () => (await client.call<Listed>('GET', target.path)).items[0]?.likeCount ?? 0;
  const writes: Promise<unknown>[] = [];
  const startedAt = performance.now();
  const sender = setInterval(() => {
    while (writes.length < ((performance.now() - startedAt) * WRITES_PER_SECOND) / 1000)
      writes.push(writes.length % 10 === 0 ? target.reply() : target.like(target.someRoot(writes.length)));
  }, 5);
  let isWorking = true;
  let slowestMs = 0;
  async function probe(): Promise<void> {
    for (let expected = (await shownLikes()) + 1; isWorking; expected++) {
      const showing = async () => {
        await target.like(target.busyRootId);
        await waitUntil('a like shows', async () => (await shownLikes()) >= expected);
      };
      slowestMs = Math.max(slowestMs, await timed(showing));
    }
  }
  const working = work().finally(() => {
    isWorking = false;
    clearInterval(sender);
  });
  const [perSecond] = await Promise.all([working, probe()]);
  await Promise.all(writes);
  const writesPerSecond = (1000 * writes.length) / (performance.now() - startedAt);
  await target.drain();
  return { perSecond, slowestMs, writesPerSecond };
}

async function compareReads(url: string, client: Client, target: FilledTarget, { rounds, seconds }: BigTargetOptions) {
  async function readRate(origin: string): Promise<number> {
    const result = await runWrk(origin, [{ method: 'GET', path: target.path }], { seconds, connections: CONNECTIONS });
    if (result.refusedCount + result.socketErrorCount > 0) throw new Error(`Reads failed: ${JSON.stringify(result)}`);
    return result.okCount / result.seconds;
  }
  const peer = new ServerProcess({ PAGE_URL: url + target.path }, undefined, ['--import', 'tsx', PEER]);
  const [bare, quiet, busy]: [number[], number[], Awaited<ReturnType<typeof whileWriting>>[]] = [[], [], []];
  try {
    await peer.start();
    for (const _ of upTo(rounds)) {
      bare.push(await readRate(peer.url));
      quiet.push(await readRate(url));
      busy.push(await whileWriting(client, target, () => readRate(url)));
    }
  } finally {
    await peer.stop();
  }
  const rates = { 'Bare Fastify': bare, Hubbub: quiet, 'Hubbub, under writes': busy.map(({ perSecond }) => perSecond) };
  printTable(
    ['Cached hot page', 'Reads a second', 'Ratio'],
    Object.entries(rates).map(([name, rate]) => [
      name,
      withSpread(rate),
      `${(median(rate) / median(bare)).toFixed(2)}x`,
    ]),
  );
  console.log(`Writes accepted a second: ${withSpread(busy.map(({ writesPerSecond }) => writesPerSecond))}.`);
  console.log(`The slowest probe showed after ${whole(Math.max(...busy.map(({ slowestMs }) => slowestMs)))} ms.`);
}

export async function bigTarget(options: BigTargetOptions): Promise<void> {
  if (options.comments < 3000) throw new Error('Use at least 3,000 comments, so that the small target fills a page.');
  console.log(machine());
  await withHubbub(options.mode, {}, async ({ first }) => {
    const client = new Client([first]);
    try {
      const small = new FilledTarget(client, 'small', Math.floor(options.comments / 100));
      const big = new FilledTarget(client, 'big', options.comments);
      await small.fill();
      await big.fill();
      await compareCosts(client, [small, big], options);
      await compareReads(first.url, client, big, options);
    } finally {
      await client.close();
    }
  });
}
