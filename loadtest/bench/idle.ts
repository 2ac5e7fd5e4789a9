// A node with nothing to do: what it costs, and how soon one write's outcome is pushed.
import { on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { type Client, upTo } from '../lab/client.ts';
import { metered, type Parts } from '../lab/meter.ts';
import { timed } from '../lab/report.ts';
import { latencyFigures, type Round, toRound, totalOf } from './measurement.ts';
import { commentsPath, textOf, tokenOf } from './workloads.ts';

const PAUSE_MS = 100;
const WRITES_PER_SECOND = 4;
const WAIT_LIMIT_MS = 120_000;

/** Its "events" are seconds. */
export async function idleRound(parts: Parts, seconds: number): Promise<Round> {
  const usage = await metered(parts, () => sleep(1000 * seconds));
  const percent = (cpuSeconds = 0) => (100 * cpuSeconds) / seconds;
  const figures = {
    nodePercent: percent(usage.cpuSeconds.server),
    withServicesPercent: percent(totalOf(usage.cpuSeconds)),
  };
  return { ...toRound(seconds, seconds, usage, 0), figures };
}

export async function outcomeRound(url: string, client: Client, parts: Parts, seconds: number): Promise<Round> {
  const token = tokenOf(0);
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`);
  socket.on('open', () => socket.send(JSON.stringify({ type: 'auth', token })));
  const frames = on(socket, 'message', { signal: AbortSignal.timeout(WAIT_LIMIT_MS) });
  const nextFrame = async () => JSON.parse(String((await frames.next()).value[0]));
  const latenciesMs: number[] = [];
  async function write(index: number): Promise<void> {
    const posting = client.call<{ eventId: string }>('POST', commentsPath('quiet'), {
      token,
      body: { text: textOf(index) },
    });
    const [{ eventId }, outcome] = await Promise.all([posting, nextFrame()]);
    if (outcome.eventId !== eventId || outcome.status !== 'applied')
      throw new Error(`The socket got ${JSON.stringify(outcome)}.`);
  }
  try {
    await nextFrame();
    const startedAt = performance.now();
    const usage = await metered(parts, async () => {
      for (const index of upTo(WRITES_PER_SECOND * seconds)) {
        await sleep(PAUSE_MS);
        latenciesMs.push(await timed(() => write(index)));
      }
    });
    const round = toRound(latenciesMs.length, (performance.now() - startedAt) / 1000, usage, 0);
    return { ...round, figures: latencyFigures(latenciesMs) };
  } finally {
    await frames.return?.();
    socket.terminate();
  }
}
