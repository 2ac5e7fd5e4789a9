import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ports } from './addresses.mjs';
import { startDaemon } from './daemon.mjs';
import { servicesFolder } from './folder.mjs';
import { run } from './programs.mjs';

const VERSION = process.env.HUBBUB_KAFKA_VERSION || '4.4.0';

const dependency = (group, artifact, version) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hubbub</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    ${dependency('org.apache.kafka', 'kafka_2.13', VERSION)}
    ${dependency('org.apache.kafka', 'kafka-tools', VERSION)}
    ${dependency('org.slf4j', 'slf4j-simple', '1.7.36')}
  </dependencies>
</project>`;

/** The arguments that put Kafka on Java's class path. Downloads it the first time. */
async function javaArguments() {
  const cwd = servicesFolder(`kafka-${VERSION}`);
  if (!existsSync(join(cwd, 'libs'))) {
    await run('java', ['-version']);
    console.log(`Downloading Kafka ${VERSION}.`);
    writeFileSync(join(cwd, 'pom.xml'), pom);
    await run('mvn', ['-B', '-q', 'dependency:copy-dependencies', '-DoutputDirectory=unfinished'], { cwd });
    renameSync(join(cwd, 'unfinished'), join(cwd, 'libs'));
  }
  return ['-Xmx512m', '-cp', join(cwd, 'libs', '*')];
}

/** Spares the processor time of Java's second compiler and of its parallel collector. */
const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

/** Runs one of Kafka's Java tools and resolves with its standard output. */
export async function runKafkaTool(mainClass, args, input) {
  const quiet = '-Dorg.slf4j.simpleLogger.defaultLogLevel=error';
  return run('java', [...QUICK_START, quiet, ...(await javaArguments()), mainClass, ...args], { input });
}

// Kafka's tools would take an id that starts with a dash for an option.
export const newClusterId = () => `A${randomBytes(16).toString('base64url').slice(1)}`;

/** By default one node that is both broker and controller. `properties` add to its settings or replace them. */
export function startKafka(folder, options = {}) {
  const { port = ports.kafka, controllerPort = ports.kafkaController, clusterId = newClusterId() } = options;
  const { formatArguments = [], detached = true, isShortLived = false } = options;
  const data = join(folder, 'data');
  const properties = {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controllerPort}`,
    'log.dirs': data,
    'auto.create.topics.enable': false,
    'group.initial.rebalance.delay.ms': 0,
    'offsets.topic.num.partitions': 2,
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.num.partitions': 2,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'log.cleaner.dedupe.buffer.size': 8 * 1024 * 1024,
    ...options.properties,
  };
  return startDaemon({
    folder,
    port,
    async prepare() {
      const configFile = join(folder, 'server.properties');
      const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
      writeFileSync(configFile, lines.join(''));
      if (!existsSync(join(data, 'meta.properties'))) {
        await runKafkaTool('kafka.tools.StorageTool', [
          'format',
          '-t',
          clusterId,
          '-c',
          configFile,
          ...formatArguments,
        ]);
      }
      const logTimes = '-Dorg.slf4j.simpleLogger.showDateTime=true';
      return {
        program: 'java',
        args: [...(isShortLived ? QUICK_START : []), ...(await javaArguments()), logTimes, 'kafka.Kafka', configFile],
        options: { detached },
      };
    },
    // The port opens well before the broker serves it.
    answers: async () => readFileSync(join(folder, 'log'), 'utf8').includes('Kafka Server started'),
  });
}
