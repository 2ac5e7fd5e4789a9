import { randomBytes } from 'node:crypto';
import { upTo } from '../lab/client.ts';
import { runSql } from '../lab/services.ts';
import { type Findings, type TrialOptions, withTrial } from './conduct.ts';
import { ChaosNode } from './node.ts';
import { PostgresTap } from './postgres-tap.ts';
import type { Services } from './services.ts';
import type { Trial } from './trial.ts';

export interface Cluster {
  trial: Trial;
  services: Services;
  topic: string;
  /** Those that have every role. */
  members: ChaosNode[];
  /** One more that comes and goes. */
  guest: ChaosNode;
  tap: PostgresTap<ChaosNode>;
}

export const addressOf = ({ port }: { port: number }) => `127.0.0.1:${port}`;

/** Running nodes, three by default, with a database and a topic of their own. */
export function withCluster(
  services: Services,
  options: TrialOptions & { settings?: object; memberCount?: number },
  use: (cluster: Cluster) => Promise<unknown>,
): Promise<Findings> {
  const { brokers, postgres, redis } = services;
  const topic = `chaos_${randomBytes(4).toString('hex')}`;
  const tap = new PostgresTap<ChaosNode>(postgres.port);
  return withTrial(options, async (trial) => {
    await runSql(`postgres://hubbub@${addressOf(postgres)}/hubbub`, `create database ${topic}`);
    const env = {
      KAFKA_BROKERS: brokers.map(addressOf).join(),
      KAFKA_TOPIC: topic,
      REDIS_URL: `redis://${addressOf(redis)}`,
      CHAOS_SETTINGS: JSON.stringify(options.settings ?? {}),
    };
    const members = upTo(options.memberCount ?? 3).map((at) => new ChaosNode(trial, `node-${at}`, env));
    const guest = new ChaosNode(trial, 'guest', env);
    for (const node of trial.nodes)
      node.env.DATABASE_URL = `postgres://hubbub@127.0.0.1:${await tap.listen(node)}/${topic}`;
    // At first each knows of one broker only, and must learn the others before that one goes away.
    await trial.together(
      members.map((node, at) => node.launch({ KAFKA_BROKERS: brokers.map(addressOf)[at] as string })),
    );
    for (const node of members) Object.assign(node.env, env);
    await use({ trial, services, topic, members, guest, tap });
  }).finally(() => tap.close());
}
