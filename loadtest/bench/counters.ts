// A counter whose callers wait for the outcome, embedded, beside Restate.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Client, forEach, upTo, waitUntil } from '../lab/client.ts';
import { Installation, withHubbub } from '../lab/installation.ts';
import { metered, type Parts, partsOf } from '../lab/meter.ts';
import { whole } from '../lab/report.ts';
import { ServerProcess } from '../lab/server-process.ts';
import { requireAllAnswered, runWrk } from '../lab/wrk.ts';
import { type Measurement, type Round, type Timing, toRound } from './measurement.ts';
import { installPeers, nodePeer, PEERS_FOLDER, whileRunning } from './peers.ts';
import { tokenOf } from './workloads.ts';

const KEY_COUNTS = { counters: 10_000, 'hot-counter': 1 };
const CONNECTION_COUNTS = [4, 32, 128, 512, 1024];
const HEADERS = { prefer: 'wait=30' };

interface Counters {
  url: string;
  parts: Parts;
  pathOf(key: string): string;
}

type Contender = (use: (counters: Counters) => Promise<Measurement[]>) => Promise<Measurement[]>;

const hubbub: Contender = (use) =>
  withHubbub('embedded', { config: fileURLToPath(new URL('./counter.config.js', import.meta.url)) }, (running) =>
    use({ url: running.first.url, parts: partsOf(running), pathOf: (key) => `/v1/actors/counter/${key}/add` }),
  );

const restate: Contender = async (use) => {
  const home = await new Installation().create('embedded');
  const program = join(
    PEERS_FOLDER,
    `node_modules/@restatedev/restate-server-linux-${process.arch}/bin/restate-server`,
  );
  const env = { RESTATE_DISABLE_TELEMETRY: 'true', DO_NOT_TRACK: '1' };
  const server = new ServerProcess(env, home.folder, ['--bind-ip', '127.0.0.1'], {
    program,
    ready: /Starting Restate/,
  });
  const service = nodePeer('restate-counter', { RESTATE_LOGGING: 'WARN' });
  const register = async () => {
    const request = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ uri: service.url }),
    };
    return (await fetch('http://127.0.0.1:9070/deployments', request).catch(() => undefined))?.ok === true;
  };
  return whileRunning([server, service], async () => {
    await waitUntil('Restate knows the counter', register, 60_000);
    const parts = partsOf({ nodes: [server, service], env: {} });
    return use({ url: 'http://127.0.0.1:8080', parts, pathOf: (key) => `/counter/${key}/add` });
  }).finally(() => home.destroy());
};

const CONTENDERS = { 'hubbub-embedded': hubbub, restate };

async function measureWork(
  { url, parts, pathOf }: Counters,
  work: keyof typeof KEY_COUNTS,
  { rounds, seconds }: Timing,
) {
  const pathAt = (index: number) => pathOf(`${work}-${(index * 7919) % KEY_COUNTS[work]}`);
  let [sentCount, perSecond] = [0, 500];
  async function round(connections: number, length: number): Promise<Round> {
    const requests = upTo(Math.max(connections, Math.round(2 * length * perSecond))).map((index) => ({
      ...{ method: 'POST', path: pathAt(sentCount + index), token: tokenOf(index % 100), body: { amount: 1 } },
      ...{ idempotencyKey: randomUUID(), headers: HEADERS },
    }));
    const { result, ...usage } = await metered(parts, () =>
      runWrk(url, requests, { seconds: length, connections, once: true }),
    );
    sentCount += requireAllAnswered(result).okCount;
    perSecond = result.okCount / result.seconds;
    return toRound(result.okCount, result.seconds, usage, result.cpuSeconds);
  }

  for (const _ of upTo(3)) await round(128, seconds / 2);
  const tried: [connections: number, perSecond: number][] = [];
  for (const connections of CONNECTION_COUNTS)
    tried.push([connections, (await round(connections, seconds / 2)).perSecond]);
  const [best] = tried.reduce((fastest, trial) => (trial[1] > fastest[1] ? trial : fastest));
  const timed: Round[] = [];
  for (const _ of upTo(rounds)) timed.push(await round(best, seconds));

  const client = new Client([{ url }]);
  let total = 0;
  await forEach(upTo(Math.min(sentCount, KEY_COUNTS[work])), 64, async (index) => {
    const call = { token: tokenOf(0), body: { amount: 0 }, headers: HEADERS };
    const answer = await client.call<number | { result: number }>('POST', pathAt(index), call);
    total += typeof answer === 'number' ? answer : answer.result;
  }).finally(() => client.close());
  if (total !== sentCount) throw new Error(`The counters hold ${total}, not ${sentCount}.`);
  return {
    work,
    rounds: timed,
    note: `${best} connections (${tried.map(([count, rate]) => `${count}: ${whole(rate)}`).join('; ')})`,
  };
}

/** Restate looks for updates even with its telemetry off, so both sides run in a network namespace that has only loopback. */
export async function measureCountersOffline({ rounds, seconds }: Timing, isWanted: (contender: string) => boolean) {
  installPeers();
  const given = JSON.stringify({ rounds, seconds, contenders: Object.keys(CONTENDERS).filter(isWanted) });
  const self = [process.execPath, '--import', 'tsx', fileURLToPath(import.meta.url), given];
  const isolated = ['--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...self];
  return JSON.parse((await promisify(execFile)('unshare', isolated)).stdout) as Measurement[];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const interfaces = Object.keys(networkInterfaces());
  if (interfaces.join() !== 'lo') throw new Error(`This must run with only loopback, not with ${interfaces}.`);
  const { contenders, ...timing }: Timing & { contenders: (keyof typeof CONTENDERS)[] } = JSON.parse(
    process.argv[2] as string,
  );
  const measurements: Measurement[] = [];
  for (const work of ['counters', 'hot-counter'] as const) {
    for (const contender of contenders) {
      const measure = async (counters: Counters) => [{ contender, ...(await measureWork(counters, work, timing)) }];
      measurements.push(...(await CONTENDERS[contender](measure)));
    }
  }
  console.log(JSON.stringify(measurements));
}
