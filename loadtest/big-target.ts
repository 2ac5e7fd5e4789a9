// What a target with very many comments costs beside a small one, how fast it is searched, and how fast its hot page is served.
import { setTimeout as sleep } from 'node:timers/promises';
import { measureHotPage } from './bench/hot-page.ts';
import { printMeasurements } from './bench/measurement.ts';
import { awaitTotal, BENCHED } from './bench/totals.ts';
import { FilledTarget, type Listed, SEARCHES } from './filled-target.ts';
import { Client, forEach, tokenFor, upTo, waitUntil } from './lab/client.ts';
import { type Mode, withHubbub } from './lab/installation.ts';
import { machine, median, printTable, timed, whole } from './lab/report.ts';

const CONNECTIONS = 64;
/** Long enough for a like to reach the lists. */
const SETTLING_MS = 300;

export interface BigTargetOptions {
  mode: Mode;
  /** Comments under the big target. The small one has a hundredth. */
  comments: number;
  rounds: number;
  seconds: number;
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
  // A page that has only aged is renewed without a load. A like outdates it, and a new cursor proves that it did.
  async function uncached(target: FilledTarget, path: string): Promise<number> {
    const read = async () => (await client.call<{ cursor: string }>('GET', path)).cursor;
    const before = await read();
    await target.like(target.busyRootId, true);
    await sleep(SETTLING_MS);
    let after = before;
    const ms = await timed(async () => (after = await read()));
    return after === before ? uncached(target, path) : ms;
  }
  const costs: [name: string, samples: number, (target: FilledTarget, sample: number) => Promise<number>][] = [
    ['Uncached hot page', rounds * seconds, (target) => uncached(target, target.path)],
    ['Uncached last page', rounds * seconds, (target) => uncached(target, lastPages.get(target) as string)],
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

/** The search table may trail the lists. It counts the comments that it has. */
function awaitSearchable(client: Client, target: FilledTarget): Promise<void> {
  const token = tokenFor('moderator', { roles: ['moderator'] });
  async function isCaughtUp() {
    const { items } = await client.call<{ items: { total: number }[] }>('GET', '/v1/moderation/stats/targets', {
      token,
    });
    return items[0]?.total === target.commentCount;
  }
  return waitUntil('every comment can be searched', isCaughtUp, 1_800_000);
}

/** One reader's first page, under the big target and across all. */
async function timeSearches(client: Client, { rounds, seconds }: BigTargetOptions): Promise<void> {
  const search = (q: string, scope: string) =>
    client.call<Listed>('GET', `/v1/comments/search?q=${encodeURIComponent(q)}${scope}`);
  const rows: string[][] = [];
  for (const [name, q] of SEARCHES) {
    const row = [name];
    for (const scope of ['&target=big', '']) {
      const samples: number[] = [];
      for (const _ of upTo(rounds * seconds)) samples.push(await timed(() => search(q, scope)));
      row.push(
        `${median(samples).toFixed(1)}, ${Math.max(...samples).toFixed(1)}`,
        `${(await search(q, scope)).items.length}`,
      );
    }
    rows.push(row);
  }
  printTable(['Search for', 'In the target: median, longest ms', 'Found', 'Across targets', 'Found'], rows);
}

export async function bigTarget(options: BigTargetOptions): Promise<void> {
  if (options.comments < 3000) throw new Error('Use at least 3,000 comments, so that the small target fills a page.');
  console.log(machine());
  await withHubbub(options.mode, BENCHED, async (hubbub) => {
    const client = new Client(hubbub.nodes);
    try {
      const small = new FilledTarget(client, 'small', Math.floor(options.comments / 100));
      const big = new FilledTarget(client, 'big', options.comments);
      await small.fill();
      await big.fill();
      await compareCosts(client, [small, big], options);
      await awaitSearchable(client, big);
      await timeSearches(client, options);
      printMeasurements(await measureHotPage(hubbub, client, big, options));
      await awaitTotal(client, 'likes', small.likeCount + big.likeCount);
    } finally {
      await client.close();
    }
  });
}
