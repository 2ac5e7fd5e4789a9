// One new comment pushed to many sockets, timed from its POST to the last socket, beside a bare broadcast of the same frame.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, upTo } from '../lab/client.ts';
import { withHubbub } from '../lab/installation.ts';
import { metered, type Parts, partsOf } from '../lab/meter.ts';
import { ownCpuSeconds } from '../lab/raw-socket.ts';
import { median } from '../lab/report.ts';
import { Audience } from './audience.ts';
import { type Measurement, type Round, type Sizes, sum, toRound } from './measurement.ts';
import { nodePeer, whileRunning } from './peers.ts';
import { BENCHED } from './totals.ts';
import { commentsPath, tokenOf } from './workloads.ts';

/** Longer than a target's channel merges its frames. */
const PAUSE_MS = 300;
const CHANGES_PER_SECOND = 2;
const WARM_UP_CHANGES = 5;

type Announce = (client: Client, text: string) => Promise<unknown>;

async function measure(url: string, parts: Parts, announce: Announce, sizes: Sizes) {
  const [client, audience] = [new Client([{ url }]), new Audience()];
  let changeCount = 0;
  let latest = { text: '', frame: '' };
  async function push(count: number) {
    const times = { allMs: [] as number[], firstMs: [] as number[] };
    for (const _ of upTo(count)) {
      await sleep(PAUSE_MS);
      const text = `This is change number ${1000 + changeCount++}, which everyone who is watching should see.`;
      const startedAt = performance.now();
      const [{ firstAt, lastAt, frame }] = await Promise.all([audience.expect(text), announce(client, text)]);
      times.allMs.push(lastAt - startedAt);
      times.firstMs.push(firstAt - startedAt);
      latest = { text, frame };
    }
    return times;
  }
  try {
    await audience.join(url, 'target:live', sizes.sockets);
    await push(WARM_UP_CHANGES);
    const count = CHANGES_PER_SECOND * sizes.seconds;
    const rounds: Round[] = [];
    for (const _ of upTo(sizes.rounds)) {
      const cpuBefore = ownCpuSeconds();
      const { result, ...usage } = await metered(parts, () => push(count));
      const round = toRound(count * sizes.sockets, sum(result.allMs) / 1000, usage, ownCpuSeconds() - cpuBefore);
      rounds.push({ ...round, figures: { firstSocketMs: median(result.firstMs), lastSocketMs: median(result.allMs) } });
    }
    return { rounds, ...latest };
  } finally {
    audience.leave();
    await client.close();
  }
}

export async function measurePush(sizes: Sizes, isWanted: (contender: string) => boolean): Promise<Measurement[]> {
  const post: Announce = (client, text) =>
    client.call('POST', commentsPath('live'), { token: tokenOf(0), body: { text } });
  const ours = await withHubbub('postgres', BENCHED, (hubbub) =>
    measure(hubbub.first.url, partsOf(hubbub), post, sizes),
  );
  const measurements = [{ work: 'push', contender: 'hubbub', rounds: ours.rounds }];
  if (!isWanted('bare-ws')) return measurements;

  const peer = nodePeer('bare-ws', {});
  const broadcast: Announce = (client, text) =>
    client.call('POST', '/', { body: JSON.parse(ours.frame.replace(ours.text, text)) });
  const parts = partsOf({ nodes: [peer], env: {} });
  const { rounds } = await whileRunning([peer], () => measure(peer.url, parts, broadcast, sizes));
  return [...measurements, { work: 'push', contender: 'bare-ws', rounds }];
}
