// The cached hot page of one target, quiet and while that target is written to, beside a route that only sends its bytes.
import { setTimeout as sleep } from 'node:timers/promises';
import { FilledTarget, type Listed } from '../filled-target.ts';
import { Client, upTo, waitUntil } from '../lab/client.ts';
import { type Installation, type Mode, withHubbub } from '../lab/installation.ts';
import { metered, type Parts, partsOf } from '../lab/meter.ts';
import { timed } from '../lab/report.ts';
import { requireAllAnswered, runWrk } from '../lab/wrk.ts';
import { readStatus } from '../watched/watched.ts';
import { type Measurement, type Round, type Timing, toRound } from './measurement.ts';
import { nodePeer, whileRunning } from './peers.ts';
import { awaitTotal, BENCHED } from './totals.ts';

const WRITES_PER_SECOND = 1000;
const WRITER_CONNECTIONS = 128;
const READER_CONNECTIONS = 64;
const WARM_UP_SECONDS = 2;
/** At this rate like notices gather for 18 s, and the timed rounds should pay for sending them. */
const UNTIL_NOTICES_SECONDS = 20;
/** The writer starts this much before the readers, and ends as much after them. */
const MARGIN_SECONDS = 0.3;

async function readRound(url: string, path: string, parts: Parts, seconds: number): Promise<Round> {
  const options = { seconds, connections: READER_CONNECTIONS };
  const { result, ...usage } = await metered(parts, () => runWrk(url, [{ method: 'GET', path }], options));
  requireAllAnswered(result);
  return toRound(result.okCount, result.seconds, usage, result.cpuSeconds);
}

/** Likes the hottest comment again and again, and gives the longest that a like took to show on the page. */
async function probe(client: Client, target: FilledTarget, forMs: number): Promise<number> {
  const shownLikes = async () => (await client.call<Listed>('GET', target.path)).items[0]?.likeCount ?? 0;
  const endAt = Date.now() + forMs;
  let slowestMs = 0;
  for (let expected = (await shownLikes()) + 1; Date.now() < endAt; expected++) {
    const showing = async () => {
      await target.like(target.busyRootId);
      await waitUntil('a like shows', async () => (await shownLikes()) >= expected);
    };
    slowestMs = Math.max(slowestMs, await timed(showing));
  }
  return slowestMs;
}

async function busyRound(hubbub: Installation, client: Client, target: FilledTarget, seconds: number): Promise<Round> {
  const { url } = hubbub.first;
  const writes = target.planWrites(Math.round((seconds + 2 * MARGIN_SECONDS) * WRITES_PER_SECOND));
  const [written, round, slowestShownMs] = await Promise.all([
    runWrk(url, writes, { seconds, connections: WRITER_CONNECTIONS, perSecond: WRITES_PER_SECOND }),
    sleep(1000 * MARGIN_SECONDS).then(() => readRound(url, target.path, partsOf(hubbub), seconds)),
    probe(client, target, 1000 * seconds),
  ]);
  const { okCount, cpuSeconds } = requireAllAnswered(written);
  await target.drain();
  const writerMicroseconds = (1e6 * cpuSeconds) / okCount;
  return { ...round, figures: { writesPerSecond: okCount / written.seconds, writerMicroseconds, slowestShownMs } };
}

export function measureHotPage(hubbub: Installation, client: Client, target: FilledTarget, timing: Timing) {
  const { url } = hubbub.first;
  const peer = nodePeer('same-bytes', { PAGE_URL: url + target.path });
  return whileRunning([peer], async (): Promise<Measurement[]> => {
    const peerParts = partsOf({ nodes: [peer], env: {} });
    const [bare, quiet, busy]: [Round[], Round[], Round[]] = [[], [], []];
    // Likes leave notices to be sent later, which must not fall into a quiet round or the peer's.
    await waitUntil('no timer is left', async () => (await readStatus(client)).counts.timers === 0, 90_000);
    await readRound(peer.url, target.path, peerParts, WARM_UP_SECONDS);
    await readRound(url, target.path, partsOf(hubbub), WARM_UP_SECONDS);
    for (const _ of upTo(timing.rounds)) {
      bare.push(await readRound(peer.url, target.path, peerParts, timing.seconds));
      quiet.push(await readRound(url, target.path, partsOf(hubbub), timing.seconds));
    }
    await busyRound(hubbub, client, target, UNTIL_NOTICES_SECONDS);
    for (const _ of upTo(timing.rounds)) busy.push(await busyRound(hubbub, client, target, timing.seconds));
    return [
      { work: 'page', contender: 'same-bytes', rounds: bare },
      { work: 'page', contender: 'hubbub', rounds: quiet },
      { work: 'page-under-writes', contender: 'hubbub', rounds: busy },
    ];
  });
}

export function hotPage(options: Timing & { mode: Mode; comments: number }): Promise<Measurement[]> {
  if (options.comments < 100) throw new Error('Use at least 100 comments.');
  return withHubbub(options.mode, BENCHED, async (hubbub) => {
    const client = new Client(hubbub.nodes);
    const target = new FilledTarget(client, 'video', options.comments);
    await target.fill();
    const measurements = await measureHotPage(hubbub, client, target, options);
    await awaitTotal(client, 'likes', target.likeCount);
    await client.close();
    return measurements;
  });
}
