// Writes a second, from HTTP to the rows that readers see.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, upTo } from '../lab/client.ts';
import { metered } from '../lab/meter.ts';
import { whole } from '../lab/report.ts';
import { runSql } from '../lab/services.ts';
import { runWrk } from '../lab/wrk.ts';
import { CONTENDERS, type Running } from './contenders.ts';
import { type Measurement, type Round, type Sizes, toRound, withLaterWork } from './measurement.ts';
import { awaitTotal } from './totals.ts';
import { postComments, WORKLOADS, type Workload } from './workloads.ts';

const POOL_SIZES = [2, 4, 8, 16, 32, 64, 128];
/** As shares of a round. */
const SECOND_WARM_UP = 0.6;
const POOL_TRIAL = 0.2;
/** It sizes the first warm-up, whose number of writes is what gets the code compiled. */
const FIRST_GUESS_PER_SECOND = 2000;

class Writer {
  readonly #running: Running;
  readonly #client: Client;
  readonly #workload: Workload;
  readonly #ids: string[];
  readonly #connections: number;
  #perSecond = FIRST_GUESS_PER_SECOND;
  #sentCount = 0;
  #takenCount = 0;

  constructor(running: Running, client: Client, workload: Workload, ids: string[], connections: number) {
    this.#running = running;
    this.#client = client;
    this.#workload = workload;
    this.#ids = ids;
    this.#connections = connections;
  }

  /** Sends what should take this long at the last rate, and stops the clock when all of it can be read. */
  async round(seconds: number, expectedPerSecond = this.#perSecond): Promise<Round> {
    const count = Math.max(this.#connections, Math.round(seconds * expectedPerSecond));
    const requests = upTo(count).map((index) => ({
      idempotencyKey: randomUUID(),
      ...this.#workload.request(this.#sentCount + index, this.#ids),
    }));
    const { result, ...usage } = await metered(this.#running.parts, async () => {
      const options = { seconds: 1.5 * seconds, connections: this.#connections, once: true };
      const sent = await runWrk(this.#running.url, requests, options);
      if (sent.socketErrorCount > 0 || sent.okCount === 0) throw new Error(`Writes failed: ${JSON.stringify(sent)}`);
      this.#sentCount += sent.okCount + sent.refusedCount;
      this.#takenCount += sent.okCount;
      return { ...sent, readableAt: await this.#awaitRows() };
    });
    const { okCount, refusedCount, startedAt, readableAt, cpuSeconds } = result;
    const round = toRound(okCount, (readableAt - startedAt) / 1000, usage, cpuSeconds);
    this.#perSecond = round.perSecond;
    return { ...round, figures: { answeredPerSecond: okCount / result.seconds, refusedCount } };
  }

  async #awaitRows(): Promise<number> {
    const { counts } = this.#workload;
    if (counts !== 'comments') return awaitTotal(this.#client, counts, this.#takenCount);
    const expected = this.#ids.length + this.#takenCount;
    const listedAt = await awaitTotal(this.#client, 'comments', expected);
    return this.#running.isListsOnly ? listedAt : awaitTotal(this.#client, 'commentsByDay', expected);
  }

  async checkCounts(): Promise<void> {
    await this.#awaitRows();
    if (this.#workload.counts !== 'comments') return;
    await awaitTotal(this.#client, 'commentRows', this.#ids.length + this.#takenCount);
    // wrk does not tell which requests were refused.
    if (this.#sentCount === this.#takenCount)
      await awaitTotal(this.#client, 'replies', Math.floor(this.#sentCount / 2));
  }

  /** Hubbub's notices and the expiry of its outcomes, for each write since the start. */
  async laterWork(): Promise<Round> {
    const usage = await metered(this.#running.parts, async () => {
      for (
        let tries = 0;
        !(await this.#client.call<{ isDone: boolean }>('POST', '/hurry', { body: {} })).isDone;
        tries++
      ) {
        if (tries > 600) throw new Error('What was left for later did not end.');
        await sleep(1000);
      }
    });
    return toRound(this.#ids.length + this.#takenCount, 1, usage, 0);
  }

  async choosePool(seconds: number): Promise<string> {
    const resize = (size: number) => this.#client.call('PUT', `/pool/${size}`, { body: {} });
    const tried: { size: number; perSecond: number }[] = [];
    const expectedPerSecond = this.#perSecond;
    for (const size of POOL_SIZES) {
      await resize(size);
      tried.push({ size, perSecond: (await this.round(seconds, expectedPerSecond)).perSecond });
    }
    const best = tried.reduce((best, trial) => (trial.perSecond > best.perSecond ? trial : best));
    await resize(best.size);
    this.#perSecond = best.perSecond;
    return `pool of ${best.size} (${tried.map(({ size, perSecond }) => `${size}: ${whole(perSecond)}`).join('; ')})`;
  }
}

export function measureWrites(work: keyof typeof WORKLOADS, contender: keyof typeof CONTENDERS, sizes: Sizes) {
  const workload: Workload = WORKLOADS[work];
  return CONTENDERS[contender](async (running): Promise<Measurement> => {
    const client = new Client([running]);
    try {
      const ids = await postComments(client, workload.commentCount?.(sizes) ?? sizes.comments);
      if (running.peerDatabaseUrl && ids.length > 1) await runSql(running.peerDatabaseUrl, 'analyze');
      const writer = new Writer(running, client, workload, ids, sizes.connections);
      await writer.round(sizes.seconds);
      await writer.round(SECOND_WARM_UP * sizes.seconds);
      const note = running.hasPool ? await writer.choosePool(POOL_TRIAL * sizes.seconds) : undefined;
      const rounds: Round[] = [];
      for (const _ of upTo(sizes.rounds)) rounds.push(await writer.round(sizes.seconds));
      await writer.checkCounts();
      if (running.peerDatabaseUrl) return { work, contender, rounds, note };
      return { work, contender, rounds: withLaterWork(rounds, await writer.laterWork()), note };
    } finally {
      await client.close();
    }
  });
}
