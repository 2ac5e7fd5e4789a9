// New comments at a fixed rate, beside some reads, and what became of them.
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitTotal, readTotal } from './bench/totals.ts';
import { commentsPath, targetOf, WORKLOADS } from './bench/workloads.ts';
import { type Client, upTo, waitUntil } from './lab/client.ts';
import type { Installation } from './lab/installation.ts';
import { metered, partsOf } from './lab/meter.ts';
import { PacedSender } from './lab/paced.ts';
import { whole } from './lab/report.ts';
import { runWrk } from './lab/wrk.ts';
import { readStatus } from './watched/watched.ts';

const SAMPLE_EVERY_MS = 5000;
const MOST_CONNECTIONS = 16_000;
export const READS_PER_SECOND = 50;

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

export class Flood {
  readonly #hubbub: Installation;
  readonly #client: Client;
  readonly #ids: string[];
  #plannedCount = 0;
  #total: number;

  /** `ids` are the comments that exist. */
  constructor(hubbub: Installation, client: Client, ids: string[]) {
    this.#hubbub = hubbub;
    this.#client = client;
    this.#ids = ids;
    this.#total = ids.length;
  }

  /** Comments a second, from the first request until all of the burst is readable. */
  async burst(count: number): Promise<number> {
    const options = { seconds: 60, connections: 256, once: true };
    const { okCount, startedAt } = await runWrk(this.#hubbub.first.url, this.#plan(count), options);
    this.#total += okCount;
    return (1000 * okCount) / ((await awaitTotal(this.#client, 'comments', this.#total)) - startedAt);
  }

  /** Ends when the backlog has drained, to one row for each 202. */
  async offer(rate: number, seconds: number) {
    const [client, ids, { url }] = [this.#client, this.#ids, this.#hubbub.first];
    const [writer, reader] = [new PacedSender({ isPool: true }), new PacedSender()];
    const plannedReads = upTo(READS_PER_SECOND * seconds).map((index) => ({
      method: 'GET',
      path: index % 2 ? commentsPath(targetOf(index >> 1)) : `/v1/comments/${ids[index % ids.length]}`,
    }));
    const write = writer.prepare(this.#plan(rate * seconds), rate);
    const read = reader.prepare(plannedReads, READS_PER_SECOND);
    // Enough that slow answers do not hold the offered rate down.
    await writer.connect(url, Math.min(MOST_CONNECTIONS, 2 * rate));
    await reader.connect(url, 8 * READS_PER_SECOND);

    const startedAt = performance.now();
    const measureGoodput = async () => {
      await sleep(1000 * seconds);
      return (1000 * ((await readTotal(client, 'comments')) - this.#total)) / (performance.now() - startedAt);
    };
    const [writes, reads, goodput, levels] = await Promise.all([
      write().finally(() => writer.close()),
      read().finally(() => reader.close()),
      measureGoodput(),
      watchBacklog(this.#hubbub, client, seconds),
    ]);
    this.#total += writes.statuses.filter((status) => status === 202).length;
    await awaitTotal(client, 'comments', this.#total);
    await waitUntil('the backlog has drained', () => isDrained(client));
    return { writes, reads, goodput, ...levels, drainSeconds: (performance.now() - startedAt) / 1000 - seconds };
  }

  #plan(count: number) {
    return upTo(count).map(() => WORKLOADS.comments.request(this.#plannedCount++, this.#ids));
  }
}
