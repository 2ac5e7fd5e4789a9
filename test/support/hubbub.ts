// Runs real Hubbub processes for a test: one embedded node, or two nodes on real services.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, vi } from 'vitest';
import { createDatabase, seedEmbedded } from './databases.ts';
import { HubbubNode, SECRET } from './node.ts';
import { requireServices, services } from './services.ts';

export { tokenFor } from './node.ts';
export const isCluster = process.env.TEST_MODE === 'cluster';
export const eventually = <Value>(check: () => Value, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 25 });
export const unique = (prefix = 'k') => `${prefix}-${randomBytes(6).toString('hex')}`;
export const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));

export interface HubbubOptions {
  /** A file's path, or the config itself if JSON can hold it. */
  config?: string | object;
  env?: Record<string, string>;
  /** In a cluster. Two by default. */
  nodeCount?: number;
  /** A single node on the shared Postgres, whatever the mode. */
  onPostgres?: boolean;
}

export class Hubbub {
  nodes: HubbubNode[] = [];
  env: Record<string, string> = {};
  folder = '';
  #undo: (() => unknown)[] = [];

  /** In a cluster, `first` and `second` are different nodes. On a single node they are the same. */
  get first() {
    return this.nodes[0];
  }

  get second() {
    return this.nodes.at(-1);
  }

  /** Makes a database, a topic and a folder of its own, and starts no node. */
  async prepare({ config, env, onPostgres }: HubbubOptions = {}) {
    this.folder = mkdtempSync(join(tmpdir(), 'hubbub-test-'));
    this.#undo.push(() => rmSync(this.folder, { recursive: true, force: true }));
    this.env = { HUBBUB_SECRET: SECRET, HUBBUB_DATA_DIR: join(this.folder, 'data'), PORT: '0' };
    if (config) this.env.HUBBUB_CONFIG = typeof config === 'string' ? config : join(this.folder, 'config.json');
    if (typeof config === 'object') writeFileSync(this.env.HUBBUB_CONFIG, JSON.stringify(config));

    if (isCluster || onPostgres) {
      await requireServices();
      const database = await createDatabase();
      this.#undo.push(database.drop);
      this.env.DATABASE_URL = database.url;
    } else {
      await seedEmbedded(this.env.HUBBUB_DATA_DIR);
    }
    if (isCluster && !onPostgres) {
      const topic = unique('test');
      Object.assign(this.env, {
        KAFKA_BROKERS: services.kafkaBrokers,
        KAFKA_TOPIC: topic,
        REDIS_URL: services.redisUrl,
      });
      this.#undo.push(() => deleteTopic(topic));
    }
    Object.assign(this.env, env);
    return this;
  }

  async start(options: HubbubOptions = {}) {
    await this.prepare(options);
    const count = isCluster && !options.onPostgres ? (options.nodeCount ?? 2) : 1;
    await Promise.all(Array.from({ length: count }, () => this.addNode()));
    return this;
  }

  async addNode(env: Record<string, string> = {}) {
    const node = new HubbubNode({ ...this.env, ...env }, this.folder);
    this.nodes.push(node);
    await node.start();
    return node;
  }

  /** Stops every node with the signal, then starts each again on the same data. */
  async restart(signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL', env: Record<string, string> = {}) {
    await Promise.all(this.nodes.map((node) => node.stop(signal)));
    await Promise.all(this.nodes.map((node) => node.start(env)));
  }

  async destroy() {
    await Promise.all(this.nodes.map((node) => node.stop('SIGKILL')));
    for (const undo of this.#undo.reverse()) await undo();
  }
}

async function deleteTopic(topic: string) {
  const admin = new kafkajs.Kafka({ brokers: [services.kafkaBrokers], logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  if ((await admin.listTopics()).includes(topic)) await admin.deleteTopics({ topics: [topic] });
  await admin.disconnect();
}

/** One installation for all the tests of a file or a describe block. Options may come from a function that runs first. */
export function useHubbub(options: HubbubOptions | (() => HubbubOptions | Promise<HubbubOptions>) = {}) {
  const hubbub = new Hubbub();
  beforeAll(async () => void (await hubbub.start(typeof options === 'function' ? await options() : options)));
  afterAll(() => hubbub.destroy());
  return hubbub;
}
