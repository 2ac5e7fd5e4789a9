// Other people's topics on the shared broker, written and read by clients that are not Hubbub's.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { deleteTopics, newTopicName, withAdmin } from './kafka.ts';
import { services } from './services.ts';

/** Deleted when the test ends. Without a count it is only a name. */
export async function newTopic(numPartitions?: number, configEntries = []) {
  const topic = newTopicName();
  onTestFinished(() => deleteTopics([topic]));
  if (numPartitions) {
    await withAdmin((admin) =>
      admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false }),
    );
  }
  return topic;
}

export async function kcat(topic: string, args: string[], input = '') {
  const running = promisify(execFile)('kcat', ['-b', services.kafkaBrokers, '-t', topic, ...args], {
    maxBuffer: 2 ** 28,
  });
  running.child.stdin.end(input);
  return (await running).stdout;
}

/** Sends `[key, value]` pairs, the values as JSON. */
export const produce = (topic: string, pairs, ...args: string[]) =>
  kcat(topic, ['-P', '-K', '\t', ...args], pairs.map(([key, value]) => `${key}\t${JSON.stringify(value)}\n`).join(''));

/** All that a sink's topic holds, in each partition's order. */
export async function readCloudEvents(topic: string) {
  const lines = (await kcat(topic, ['-C', '-e', '-q', '-J', '-X', 'fetch.wait.max.ms=10'])).split('\n').filter(Boolean);
  return lines
    .map((line) => JSON.parse(line))
    .map(({ key, headers, payload }) => ({ key, headers, ...JSON.parse(payload) }));
}
