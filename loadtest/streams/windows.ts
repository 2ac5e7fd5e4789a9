// One backlog of JSON records, counted by key and minute into Postgres rows by Kafka Streams and then by Hubbub.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { LZ4 } from '../../platform/log/kafka/codecs.ts';
import { buildKafkaStreams, kafkaStreams, whileRunning, withPeerHome } from '../bench/peers.ts';
import { upTo } from '../lab/client.ts';
import { withHubbub } from '../lab/installation.ts';
import { machine, median, printTable, withSpread } from '../lab/report.ts';
import { deleteTopics, requireServices, runSql, services } from '../lab/services.ts';

const MINUTE_MS = 60_000;
const PARTITION_COUNT = 16;
const RECORDS_PER_SEND = 4000;
const POLL_MS = 250;
const STALL_LIMIT_MS = 120_000;

interface Options {
  records: number;
  keys: number;
  minutes: number;
  rounds: number;
}

/** By key and the window's start. */
type Counts = Map<string, number>;

const kafka = new kafkajs.Kafka({ brokers: [services.kafkaBrokers], logLevel: kafkajs.logLevel.NOTHING });

async function createTopic(topic: string): Promise<void> {
  const admin = kafka.admin();
  await admin.connect();
  await admin.createTopics({ topics: [{ topic, numPartitions: PARTITION_COUNT }], waitForLeaders: false });
  await admin.disconnect();
}

/** Keyed by what is counted, so that Kafka Streams need not repartition. Their times end some minutes ago. */
async function produceViews(topic: string, { records, keys, minutes }: Options): Promise<Counts> {
  await createTopic(topic);
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  const firstAt = (Math.floor(Date.now() / MINUTE_MS) - minutes - 2) * MINUTE_MS;
  const counts: Counts = new Map();
  for (let first = 0; first < records; first += RECORDS_PER_SEND) {
    const messages = upTo(Math.min(RECORDS_PER_SEND, records - first)).map((offset) => {
      const index = first + offset;
      const [room, at] = [
        `room-${(index * 7919) % keys}`,
        firstAt + Math.floor((index / records) * minutes * MINUTE_MS),
      ];
      const window = `${room} ${at - (at % MINUTE_MS)}`;
      counts.set(window, (counts.get(window) ?? 0) + 1);
      return {
        key: room,
        timestamp: String(at),
        value: JSON.stringify({ room, viewer: `user-${index % 99_991}`, at }),
      };
    });
    await producer.send({ topic, messages, compression: LZ4 });
  }
  await producer.disconnect();
  return counts;
}

/** Records a second, from now until the rows hold them all. Every row must then equal the recount. */
async function follow(databaseUrl: string, table: string, expected: Counts, records: number): Promise<number> {
  const startedAt = Date.now();
  let seen = { count: 0, at: startedAt };
  while (seen.count < records) {
    await sleep(POLL_MS);
    const at = Date.now();
    const count = Number((await runSql(databaseUrl, `select sum(count) from ${table}`))[0]?.sum);
    if (count > seen.count) seen = { count, at };
    if (at - seen.at > STALL_LIMIT_MS) throw new Error(`The rows hold ${count} records, not ${records}.`);
  }
  const rows = await runSql(databaseUrl, `select room, start, count from ${table}`);
  const wrong = rows.find(({ room, start, count }) => expected.get(`${room} ${start}`) !== Number(count));
  if (wrong) throw new Error(`A row differs from the recount: ${JSON.stringify(wrong)}`);
  return (1000 * records) / (seen.at - startedAt);
}

function byKafkaStreams(topic: string, expected: Counts, records: number): Promise<number> {
  return withPeerHome(async ({ folder }, databaseUrl) => {
    await runSql(
      databaseUrl,
      'create table view_counts (room text collate "C", start bigint, count bigint not null, primary key (room, start))',
    );
    const name = `streams-${randomUUID()}`;
    await createTopic(`${name}-counted`);
    const { host, pathname, username } = new URL(databaseUrl);
    const JDBC_URL = `jdbc:postgresql://${host}${pathname}?user=${username}`;
    const env = { KAFKA_BROKERS: services.kafkaBrokers, KAFKA_TOPIC: topic, APPLICATION_ID: name, JDBC_URL };
    const streams = kafkaStreams({ ...env, STATE_DIR: join(folder, 'state') }, 'CountViews');
    return whileRunning([streams], () => follow(databaseUrl, 'view_counts', expected, records)).finally(() =>
      deleteTopics([`${name}-counted`, `${name}-counts-changelog`]),
    );
  });
}

function byHubbub(topic: string, expected: Counts, records: number): Promise<number> {
  const config = fileURLToPath(new URL('./hubbub.config.js', import.meta.url));
  const env = { VIEWS_TOPIC: topic, STREAMS_KAFKA_BROKERS: services.kafkaBrokers };
  return withHubbub('postgres', { config, env }, (hubbub) =>
    follow(hubbub.env.DATABASE_URL as string, 'hubbub_app.view_counts', expected, records),
  );
}

export async function windows(options: Options): Promise<void> {
  await requireServices();
  buildKafkaStreams();
  const topic = `views-${randomUUID()}`;
  const [theirs, ours]: [number[], number[]] = [[], []];
  try {
    const expected = await produceViews(topic, options);
    for (let round = 0; round < options.rounds; round++) {
      theirs.push(await byKafkaStreams(topic, expected, options.records));
      ours.push(await byHubbub(topic, expected, options.records));
    }
  } finally {
    await deleteTopics([topic]);
  }
  console.log(machine());
  printTable(
    ['Counted by', 'Records a second, from ready until all are in rows', 'Ratio'],
    [
      ['Kafka Streams, exactly once', withSpread(theirs), '1'],
      ['Hubbub', withSpread(ours), (median(ours) / median(theirs)).toFixed(2)],
    ],
  );
}
