// Everything that takes likes and comments over HTTP. Each starts empty, and is removed afterwards.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { waitUntil } from '../lab/client.ts';
import { type InstallationOptions, type Mode, withHubbub } from '../lab/installation.ts';
import { type Parts, partsOf } from '../lab/meter.ts';
import { services } from '../lab/services.ts';
import { bullmqWorker, durableRedis, installPeers, nodePeer, whileRunning, withPeerHome } from './peers.ts';
import { BENCHED } from './totals.ts';

export interface Running {
  url: string;
  parts: Parts;
  /** A peer's database, which is analysed once it has been filled. */
  peerDatabaseUrl?: string;
  /** Its pool's size matters, so several are tried. */
  hasPool?: boolean;
  isListsOnly?: boolean;
}

type Contender = <Result>(use: (running: Running) => Promise<Result>) => Promise<Result>;

const hubbubIn =
  (mode: Mode, options?: InstallationOptions): Contender =>
  (use) =>
    withHubbub(mode, { ...BENCHED, ...options }, (hubbub) => use({ url: hubbub.first.url, parts: partsOf(hubbub) }));

const traced: Contender = (use) => {
  const service = `benchmark-${randomUUID()}`;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: services.otlpEndpoint, OTEL_SERVICE_NAME: service };
  const hasArrived = async () =>
    (await (await fetch(`${services.jaegerQueryUrl}/api/services`)).text()).includes(service);
  const hubbub = hubbubIn('postgres', { env });
  return hubbub(async (running) => {
    const result = await use(running);
    await waitUntil('Jaeger has traces', hasArrived, 30_000);
    return result;
  });
};

const peer =
  (name: string, traits: Pick<Running, 'hasPool' | 'isListsOnly'> = {}, options?: InstallationOptions): Contender =>
  (use) =>
    withPeerHome(({ env }, peerDatabaseUrl) => {
      const server = nodePeer(name, { ...env, LISTS_ONLY: traits.isListsOnly ? 'yes' : '' });
      const parts = partsOf({ nodes: [server], env });
      return whileRunning([server], () => use({ url: server.url, parts, peerDatabaseUrl, ...traits }));
    }, options);

const bullmq: Contender = (use) => {
  installPeers();
  return withPeerHome((home, peerDatabaseUrl) => {
    const env = { ...home.env, REDIS_SOCKET: join(home.folder, 'redis.sock') };
    const redis = durableRedis(home.folder, env.REDIS_SOCKET);
    const [server, worker] = [nodePeer('bullmq-server', env), bullmqWorker(env)];
    const parts = { ...partsOf({ nodes: [server, worker], env }), redis: () => [redis.process.pid as number] };
    return whileRunning([redis, server, worker], () => use({ url: server.url, parts, peerDatabaseUrl }));
  });
};

const SLOW_DISK = { commitDelayMs: 1 };

export const CONTENDERS = {
  hubbub: hubbubIn('postgres'),
  'hubbub-traced': traced,
  'hubbub-cluster': hubbubIn('cluster'),
  'hubbub-embedded': hubbubIn('embedded'),
  'one-statement': peer('one-statement', { hasPool: true }),
  'one-statement-lists-only': peer('one-statement', { hasPool: true, isListsOnly: true }),
  'hubbub-slow-disk': hubbubIn('postgres', SLOW_DISK),
  'one-statement-slow-disk': peer('one-statement', { hasPool: true }, SLOW_DISK),
  batched: peer('batched'),
  bullmq,
};
