import { runKafkaTool } from '../../scripts/services/kafka.mjs';

/** Sends `[key, value]` pairs of text through the Java producer, which picks their partitions. */
export async function javaProduce(brokers, topic, pairs, codec = 'lz4') {
  await runKafkaTool(
    'org.apache.kafka.tools.ConsoleProducer',
    ['--bootstrap-server', brokers, '--topic', topic, '--compression-codec', codec, '--property', 'parse.key=true'],
    pairs.map((pair) => `${pair.join('\t')}\n`).join(''),
  );
}

/** Reads a topic's first `count` records as text through the Java consumer. */
export async function javaConsume(brokers, topic, count) {
  const output = await runKafkaTool('org.apache.kafka.tools.consumer.ConsoleConsumer', [
    ...['--bootstrap-server', brokers, '--topic', topic, '--from-beginning'],
    ...['--max-messages', String(count), '--timeout-ms', '30000'],
    ...['--property', 'print.partition=true', '--property', 'print.key=true'],
  ]);
  return [...output.matchAll(/^Partition:(\d+)\t(.*?)\t(.*)$/gm)].map(([, partition, key, value]) => ({
    partition: Number(partition),
    key,
    value,
  }));
}
