// One cluster node at fixed arrival rates, and idle.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Listed } from '../filled-target.ts';
import { Client, upTo } from '../lab/client.ts';
import { type Installation, withHubbub } from '../lab/installation.ts';
import { metered, partsOf } from '../lab/meter.ts';
import { PacedSender } from '../lab/paced.ts';
import { ownCpuSeconds } from '../lab/raw-socket.ts';
import { percentile } from '../lab/report.ts';
import { skewedRank } from '../lab/skew.ts';
import type { PlannedRequest } from '../lab/wrk.ts';
import { idleRound, outcomeRound } from './idle.ts';
import { type Keep, latencyFigures, type Round, type Sizes, toRound } from './measurement.ts';
import { awaitTotal, BENCHED, readTotal } from './totals.ts';
import { commentsPath, postComments, tokenOf, WORKLOADS } from './workloads.ts';

export const CONNECTION_COUNTS = [100, 1000, 5000];
const CONNECTIONS = 1000;
const PROBE_EVERY_MS = 25;
const PROBE_LIMIT_MS = 120_000;
/** For the compilers, and for the caches to fill. It is reported too. */
const WARM_UP_SECONDS = 10;

class Stage {
  readonly #hubbub: Installation;
  readonly #client: Client;
  readonly #sizes: Sizes;
  #ids: string[] = [];
  #probedId = '';
  #probeCount = 0;
  #requestCount = 0;

  constructor(hubbub: Installation, client: Client, sizes: Sizes) {
    this.#hubbub = hubbub;
    this.#client = client;
    this.#sizes = sizes;
  }

  /** As many targets as comments. The first hundred share that many comments, and every target gets one more. */
  async fill(): Promise<void> {
    const { comments } = this.#sizes;
    this.#ids = await postComments(this.#client, comments);
    await postComments(this.#client, comments, (index) => `video-${index}`, comments);
    [this.#probedId = ''] = await postComments(this.#client, 1, () => 'probed', 2 * comments);
  }

  read = (index: number): PlannedRequest => ({
    method: 'GET',
    path: commentsPath(`video-${skewedRank(index, this.#sizes.comments)}`),
  });
  like = (index: number): PlannedRequest => WORKLOADS.likes.request(index, this.#ids);
  /** Nine likes to one comment or reply. */
  write = (index: number): PlannedRequest =>
    index % 10 === 0 ? WORKLOADS.comments.request(index / 10, this.#ids) : this.like(index);

  /** Sends on schedule, and then checks that the rows hold exactly the writes that were accepted. */
  async round(sender: PacedSender, plan: Stage['read'], perSecond: number, seconds: number): Promise<Round> {
    const client = this.#client;
    const requests = upTo(Math.round(perSecond * seconds)).map(() => plan(this.#requestCount++));
    const send = sender.prepare(requests, perSecond);
    const otherLikes = (await readTotal(client, 'likes')) - this.#probeCount;
    const otherComments = await readTotal(client, 'comments');
    const cpuBefore = ownCpuSeconds();
    const { result, ...usage } = await metered(partsOf(this.#hubbub), () =>
      Promise.all([send(), plan === this.write ? this.#probe(seconds) : undefined]),
    );
    const generatorCpuSeconds = ownCpuSeconds() - cpuBefore;
    const [{ statuses, latenciesMs, seconds: tookSeconds }, visibility] = result;
    const wrong = statuses.find((status) => status >= 300 && status !== 503);
    if (wrong) throw new Error(`A request was answered with ${wrong}.`);
    const taken = requests.filter((_, index) => (statuses[index] ?? 503) < 300);
    const countOf = (wanted: string) => taken.filter(({ method }) => method === wanted).length;
    await awaitTotal(client, 'likes', otherLikes + this.#probeCount + countOf('PUT'));
    await awaitTotal(client, 'comments', otherComments + countOf('POST'));
    const figures = { ...latencyFigures(latenciesMs), ...visibility, unservedCount: requests.length - taken.length };
    return { ...toRound(taken.length, tookSeconds, usage, generatorCpuSeconds), figures };
  }

  /** Likes one comment at a steady pace, and times each like from its 202 to a page that counts it. */
  async #probe(seconds: number) {
    const earlierCount = this.#probeCount;
    const [acceptedAt, shownAt]: [number[], number[]] = [[], []];
    const count = Math.round((1000 * seconds) / PROBE_EVERY_MS);
    const liking = upTo(count).map(async (index) => {
      await sleep(index * PROBE_EVERY_MS);
      await this.#client.call('PUT', `/v1/comments/${this.#probedId}/like`, {
        token: tokenOf(this.#probeCount++),
        body: {},
      });
      acceptedAt.push(performance.now());
    });
    const watch = async () => {
      for (const giveUpAt = Date.now() + PROBE_LIMIT_MS; shownAt.length < count; await sleep(PROBE_EVERY_MS)) {
        if (Date.now() > giveUpAt) throw new Error('A like never showed on its page.');
        const { items } = await this.#client.call<Listed>('GET', commentsPath('probed'));
        while (earlierCount + shownAt.length < (items[0]?.likeCount ?? 0)) shownAt.push(performance.now());
      }
    };
    await Promise.all([...liking, watch()]);
    const delaysMs = acceptedAt.map((at, index) => Math.max(0, (shownAt[index] as number) - at));
    return { visibleP50Ms: percentile(delaysMs, 0.5), visibleP99Ms: percentile(delaysMs, 0.99) };
  }
}

export function measureLatency(sizes: Sizes, keep: Keep): Promise<void> {
  return withHubbub('cluster', BENCHED, async (hubbub) => {
    const { url } = hubbub.first;
    const client = new Client(hubbub.nodes);
    const stage = new Stage(hubbub, client, sizes);
    async function measure(work: string, round: (seconds: number) => Promise<Round>): Promise<void> {
      keep({
        work: `${work}-cold`,
        contender: 'hubbub-cluster',
        rounds: [await round(Math.min(WARM_UP_SECONDS, 2 * sizes.seconds))],
      });
      const rounds: Round[] = [];
      for (const _ of upTo(sizes.rounds)) rounds.push(await round(sizes.seconds));
      keep({ work, contender: 'hubbub-cluster', rounds });
    }
    async function measurePaced(work: string, plan: Stage['read'], perSecond: number, connections: number) {
      const sender = await new PacedSender().connect(url, connections);
      await measure(work, (seconds) => stage.round(sender, plan, perSecond, seconds)).finally(() => sender.close());
    }
    try {
      // Likes leave timers behind, so whatever needs a quiet node goes first.
      await stage.fill();
      await measure('idle-outcome', (seconds) => outcomeRound(url, client, partsOf(hubbub), seconds));
      await measure('idle', (seconds) => idleRound(partsOf(hubbub), seconds));
      await measurePaced('paced-reads', stage.read, sizes.readRate, CONNECTIONS);
      await measurePaced('paced-writes', stage.write, sizes.writeRate, CONNECTIONS);
      for (const count of CONNECTION_COUNTS)
        await measurePaced(`paced-likes-${count}`, stage.like, sizes.writeRate, count);
    } finally {
      await client.close();
    }
  });
}
