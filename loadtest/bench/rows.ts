// What is compared with what, and the goals. A measurement is named "work/contender".
import { CONNECTION_COUNTS } from './latency.ts';

export interface Ratio {
  command: string;
  label: string;
  ours: string;
  beside: string;
  target?: number;
}

const ratio = (command: string, label: string, ours: string, peer: string, target?: number): Ratio => ({
  command,
  label,
  ours,
  beside: peer.includes('/') ? peer : `${ours.split('/')[0]}/${peer}`,
  target,
});

export const RATIOS = [
  ratio('likes', 'Spread likes, beside one statement each', 'likes/hubbub', 'one-statement', 2),
  ratio('new-users', 'Spread likes by new users, beside one statement each', 'new-user-likes/hubbub', 'one-statement'),
  ratio('hot-likes', 'Likes on one key, beside one statement each', 'hot-likes/hubbub', 'one-statement', 5),
  ratio(
    'likes',
    'Spread likes with opaque keys, beside one statement each',
    'opaque-key-likes/hubbub',
    'likes/one-statement',
    2,
  ),
  ratio('targets', 'Spread likes on targets, beside one statement each', 'target-likes/hubbub', 'one-statement', 2),
  ratio('targets', 'Likes on one target, beside one statement each', 'hot-target-likes/hubbub', 'one-statement', 5),
  ratio('zipf', "Likes by Zipf's law, beside one statement each", 'zipf-likes/hubbub', 'one-statement', 2),
  ratio(
    'slow-disk',
    'With 1 ms commits on both sides: spread likes',
    'likes/hubbub-slow-disk',
    'one-statement-slow-disk',
  ),
  ratio(
    'slow-disk',
    'With 1 ms commits on both sides: comments',
    'comments/hubbub-slow-disk',
    'one-statement-slow-disk',
  ),
  ratio('restate', 'Embedded counters on 10,000 keys, beside Restate', 'counters/hubbub-embedded', 'restate', 8),
  ratio('restate', 'One embedded counter, beside Restate', 'hot-counter/hubbub-embedded', 'restate', 50),
  ratio('batched', 'Spread likes, beside batched statements', 'likes/hubbub', 'batched'),
  ratio('batched', 'Likes on one key, beside batched statements', 'hot-likes/hubbub', 'batched'),
  ratio('comments', 'Comments, beside one statement each', 'comments/hubbub', 'one-statement', 1.75),
  ratio('comments', 'Comments, beside one statement without search', 'comments/hubbub', 'one-statement-lists-only'),
  ratio('cluster', 'Cluster: spread likes, beside one statement each', 'likes/hubbub-cluster', 'one-statement', 1.6),
  ratio('cluster', 'Cluster: one key, beside one statement each', 'hot-likes/hubbub-cluster', 'one-statement', 4),
  ratio('cluster', 'Cluster: comments, beside one statement each', 'comments/hubbub-cluster', 'one-statement', 1.4),
  ratio('embedded', 'Embedded: spread likes, beside Hubbub on Postgres', 'likes/hubbub-embedded', 'hubbub', 0.5),
  ratio('embedded', 'Embedded: one key, beside Hubbub on Postgres', 'hot-likes/hubbub-embedded', 'hubbub', 0.5),
  ratio('embedded', 'Embedded: comments, beside Hubbub on Postgres', 'comments/hubbub-embedded', 'hubbub', 0.5),
  ratio('bullmq', 'Spread likes, beside BullMQ', 'likes/hubbub', 'bullmq', 2),
  ratio('drain', 'Draining Kafka, beside Kafka Streams', 'drain/hubbub-cluster', 'kafka-streams', 0.6),
  ratio('hot-page', 'Hot page, beside bare Fastify', 'page/hubbub', 'same-bytes', 0.85),
  ratio('hot-page', 'Hot page under writes, beside bare Fastify', 'page-under-writes/hubbub', 'page/same-bytes', 0.7),
  ratio('push', 'Push to many sockets, beside bare ws', 'push/hubbub', 'bare-ws', 0.8),
  ratio('tracing', 'Spread likes with tracing, beside none', 'likes/hubbub-traced', 'hubbub', 0.95),
];

export interface Goal {
  label: string;
  /** Of the cluster node. */
  work: string;
  figure: string;
  under?: number;
}

const goal = (label: string, work: string, figure: string, under?: number): Goal => ({ label, work, figure, under });

export const GOALS = [
  goal('Accept, p50 ms', 'paced-writes', 'p50Ms'),
  goal('Accept, p99 ms', 'paced-writes', 'p99Ms', 200),
  goal('Accept to visible, p50 ms', 'paced-writes', 'visibleP50Ms'),
  goal('Accept to visible, p99 ms', 'paced-writes', 'visibleP99Ms', 1000),
  goal('List reads, p50 ms', 'paced-reads', 'p50Ms', 50),
  goal('List reads, p99 ms', 'paced-reads', 'p99Ms', 200),
  goal('From a cold start: accept, p99 ms', 'paced-writes-cold', 'p99Ms'),
  goal('From a cold start: accept to visible, p99 ms', 'paced-writes-cold', 'visibleP99Ms'),
  goal('From a cold start: list reads, p99 ms', 'paced-reads-cold', 'p99Ms'),
  goal('POST to pushed outcome when idle, p50 ms', 'idle-outcome', 'p50Ms', 10),
  ...CONNECTION_COUNTS.map((count, index) =>
    goal(`Likes over ${count} connections, mean ms`, `paced-likes-${count}`, 'meanMs', [12, 32, 89][index]),
  ),
  goal('Idle node, % of a core', 'idle', 'nodePercent', 2),
  goal('Idle node and services, % of a core', 'idle', 'withServicesPercent'),
];

export const MEMORY_GOALS_MIB = { hubbub: 512, 'hubbub-cluster': 512, 'hubbub-embedded': 1024 };

export const COMMANDS = {
  likes: 'likes over 10,000 comments, beside one Postgres statement each',
  'new-users': 'the same, by a new user each time',
  'hot-likes': 'likes on one comment, beside one Postgres statement each',
  targets: 'likes over 10,000 targets and on one, beside one Postgres statement each',
  zipf: "likes by Zipf's law over a million comments, most of them cold",
  'slow-disk': 'likes and comments, with each commit taking 1 ms for both sides',
  restate: 'a counter on the embedded database, waiting for each outcome, beside a virtual object',
  batched: 'both kinds of likes, beside a server that batches them into one statement',
  comments: 'comments and replies, beside one Postgres statement each',
  cluster: 'likes, hot likes and comments on Kafka, Postgres and Redis, beside one statement each',
  embedded: 'the same three embedded, beside Hubbub on Postgres',
  bullmq: 'likes, beside BullMQ on a Redis that fsyncs',
  drain: 'a backlog of likes from Kafka into rows, beside Kafka Streams',
  'hot-page': 'the cached hot page, quiet and under 1,000 writes a second, beside bare Fastify',
  push: 'one change to many sockets, beside a bare ws broadcast',
  tracing: 'likes with the default sampling, beside no tracing',
  latency: 'a cluster node at fixed arrival rates, and idle',
  all: 'all of these, taking each measurement once',
};
