// One backlog of likes in Kafka, worked off into rows and counters by Kafka Streams and then by Hubbub.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { LZ4 } from '../../platform/log/kafka/codecs.ts';
import { encode } from '../../protocol/codec.ts';
import { newEnvelopeId } from '../../protocol/ids.ts';
import { Client, upTo } from '../lab/client.ts';
import { type Installation, withHubbub } from '../lab/installation.ts';
import { metered, type Parts, partsOf } from '../lab/meter.ts';
import { deleteTopics, runSql, services } from '../lab/services.ts';
import { type Keep, type Round, type Sizes, toRound } from './measurement.ts';
import { buildKafkaStreams, kafkaStreams, whileRunning, withPeerHome } from './peers.ts';
import { BENCHED } from './totals.ts';
import { nthLike, postComments, targetOf } from './workloads.ts';

const BATCH_SIZE = 4000;
const WARM_UP_SHARE = 0.1;
const POLL_MS = 250;
const STALL_LIMIT_MS = 120_000;
const PARTITION_COUNT = 16;

const kafka = new kafkajs.Kafka({ brokers: [services.kafkaBrokers], logLevel: kafkajs.logLevel.NOTHING });

/** The envelopes that an ingress appends in a storm. */
async function produceLikes(topic: string, ids: string[], count: number): Promise<void> {
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  for (let first = 0; first < count; first += BATCH_SIZE) {
    const acceptedAt = Date.now();
    const messages = upTo(Math.min(BATCH_SIZE, count - first)).map((index) => {
      const { user, comment } = nthLike(first + index, ids.length);
      const key = ids[comment] as string;
      const caller = { id: `user-${user}`, name: `user-${user}`, roles: [] };
      const like = { actor: 'thread', key, message: 'like', payload: { id: key, gatherMs: 60_000 } };
      return { key, value: encode({ v: 1, id: newEnvelopeId(acceptedAt), ...like, acceptedAt, caller }) };
    });
    await producer.send({ topic, messages, compression: LZ4 });
  }
  await producer.disconnect();
}

/** After a warm-up, the rest of the backlog is timed in equal parts, which are the rounds. */
async function follow(databaseUrl: string, table: string, parts: Parts, sizes: Sizes): Promise<Round[]> {
  const database = new pg.Client(databaseUrl);
  await database.connect();
  let seen = { count: 0, at: Date.now() };
  async function reach(wanted: number): Promise<void> {
    while (seen.count < wanted) {
      await sleep(POLL_MS);
      const at = Date.now();
      const count = Number((await database.query(`select sum(likes) from ${table}`)).rows[0].sum);
      if (count > seen.count) seen = { count, at };
      if (count > sizes.backlog || at - seen.at > STALL_LIMIT_MS)
        throw new Error(`The rows hold ${count} likes, not ${sizes.backlog}.`);
    }
  }
  try {
    await reach(WARM_UP_SHARE * sizes.backlog);
    const rounds: Round[] = [];
    for (let left = sizes.rounds; left > 0; left--) {
      const from = seen;
      if (from.count === sizes.backlog) throw new Error('The backlog is too small for this many rounds.');
      const usage = await metered(parts, () => reach(from.count + (sizes.backlog - from.count) / left));
      rounds.push(toRound(seen.count - from.count, (seen.at - from.at) / 1000, usage, 0));
    }
    return rounds;
  } finally {
    await database.end();
  }
}

async function checkRows(databaseUrl: string, rows: string, expected: number): Promise<void> {
  const found = Number((await runSql(databaseUrl, `select count(*) from ${rows}`))[0]?.count);
  if (found !== expected) throw new Error(`${found} likes have a row, not ${expected}.`);
}

function drainByKafkaStreams(topic: string, ids: string[], sizes: Sizes): Promise<Round[]> {
  buildKafkaStreams();
  return withPeerHome(async ({ folder }, databaseUrl) => {
    const values = ids.map((id, index) => `('${id}', '${targetOf(index)}', null, ${index})`);
    await runSql(databaseUrl, `insert into comment_ranks values ${values.join()}; analyze comment_ranks`);
    const name = `${topic}-streams`;
    const admin = kafka.admin();
    await admin.connect();
    await admin.createTopics({
      topics: [{ topic: `${name}-counted`, numPartitions: PARTITION_COUNT }],
      waitForLeaders: false,
    });
    await admin.disconnect();
    const { host, pathname, username } = new URL(databaseUrl);
    const env = { KAFKA_BROKERS: services.kafkaBrokers, KAFKA_TOPIC: topic, DATABASE_URL: databaseUrl };
    const JDBC_URL = `jdbc:postgresql://${host}${pathname}?user=${username}`;
    const streams = kafkaStreams({ ...env, JDBC_URL, APPLICATION_ID: name, STATE_DIR: join(folder, 'state') });
    const parts = partsOf({ nodes: [streams], env });
    const rounds = await whileRunning([streams], () => follow(databaseUrl, 'comment_ranks', parts, sizes)).finally(() =>
      deleteTopics(['counted', 'likers-changelog', 'counts-changelog'].map((suffix) => `${name}-${suffix}`)),
    );
    await checkRows(databaseUrl, 'likes', sizes.backlog);
    return rounds;
  });
}

async function drainByHubbub(hubbub: Installation, sizes: Sizes): Promise<Round[]> {
  const databaseUrl = hubbub.env.DATABASE_URL as string;
  await hubbub.first.start();
  const rounds = await follow(databaseUrl, 'hubbub_app.comment_ranks', partsOf(hubbub), sizes);
  await checkRows(databaseUrl, "hubbub.entries where actor like 'thread/%' and entry like 'likes/%'", sizes.backlog);
  return rounds;
}

export function measureDrain(sizes: Sizes, isWanted: (contender: string) => boolean, keep: Keep): Promise<void> {
  return withHubbub('cluster', BENCHED, async (hubbub) => {
    const topic = hubbub.env.KAFKA_TOPIC as string;
    const client = new Client(hubbub.nodes);
    const ids = await postComments(client, sizes.comments).finally(() => client.close());
    await hubbub.first.stop();
    await produceLikes(topic, ids, sizes.backlog);
    const drains = {
      'kafka-streams': () => drainByKafkaStreams(topic, ids, sizes),
      'hubbub-cluster': () => drainByHubbub(hubbub, sizes),
    };
    for (const [contender, drain] of Object.entries(drains)) {
      if (isWanted(contender)) keep({ work: 'drain', contender, rounds: await drain() });
    }
  });
}
