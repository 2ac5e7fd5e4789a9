import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ServerProcess } from './server-process.ts';
import { createDatabase, deleteTopics, requireServices, runSql, services } from './services.ts';

export const MODES = ['embedded', 'postgres', 'cluster'] as const;
export type Mode = (typeof MODES)[number];
export const SECRET = 'a-secret-for-tests-of-at-least-32-bytes';

export interface InstallationOptions {
  /** A file's path, or the config itself if JSON can hold it. */
  config?: string | object;
  env?: Record<string, string>;
  /** Postgres waits this long before each flush, as it would for a slow disk. */
  commitDelayMs?: number;
}

/** A throwaway Hubbub on loopback, with a folder, a database and a topic of its own. */
export class Installation<Node extends ServerProcess = ServerProcess> {
  readonly nodes: Node[] = [];
  env: Record<string, string> = {};
  folder = '';
  readonly #undo: (() => unknown)[] = [];

  /** In a cluster, `first` and `second` are different nodes. On a single node they are the same. */
  get first(): Node {
    return this.nodes[0] as Node;
  }

  get second(): Node {
    return this.nodes.at(-1) as Node;
  }

  /** Starts no node. */
  async create(mode: Mode, { config, env, commitDelayMs }: InstallationOptions = {}): Promise<this> {
    this.folder = mkdtempSync(join(tmpdir(), 'hubbub-lab-'));
    this.#undo.push(() => rmSync(this.folder, { recursive: true, force: true }));
    this.env = { HUBBUB_SECRET: SECRET, HUBBUB_DATA_DIR: join(this.folder, 'data'), PORT: '0' };
    const configPath = typeof config === 'string' ? config : join(this.folder, 'config.json');
    if (config) this.env.HUBBUB_CONFIG = configPath;
    if (typeof config === 'object') writeFileSync(configPath, JSON.stringify(config));

    if (mode !== 'embedded') {
      await requireServices();
      const database = await createDatabase();
      this.#undo.push(database.drop);
      this.env.DATABASE_URL = database.url;
      for (const setting of commitDelayMs ? [`commit_delay = ${1000 * commitDelayMs}`, 'commit_siblings = 0'] : []) {
        await runSql(database.url, `alter database ${database.name} set ${setting}`);
      }
    }
    if (mode === 'cluster') {
      const topic = `test-${randomBytes(6).toString('hex')}`;
      Object.assign(this.env, {
        KAFKA_BROKERS: services.kafkaBrokers,
        KAFKA_TOPIC: topic,
        REDIS_URL: services.redisUrl,
      });
      this.#undo.push(() => deleteTopics([topic]));
    }
    Object.assign(this.env, env);
    return this;
  }

  async addNode(env: Record<string, string> = {}): Promise<Node> {
    const node = this.newNode({ ...this.env, ...env });
    this.nodes.push(node);
    await node.start();
    return node;
  }

  async addNodes(count: number): Promise<void> {
    await Promise.all(Array.from({ length: count }, () => this.addNode()));
  }

  /** Stops every node with the signal, then starts each again on the same data. Their addresses change. */
  async restart(signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL', env: Record<string, string> = {}): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop(signal)));
    await Promise.all(this.nodes.map((node) => node.start(env)));
  }

  async destroy(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop('SIGKILL')));
    for (let undo = this.#undo.pop(); undo; undo = this.#undo.pop()) await undo();
  }

  protected newNode(env: Record<string, string>): Node {
    return new ServerProcess(env, this.folder) as Node;
  }
}

/** Runs `use` on a fresh Hubbub whose rate limits are off, and removes it afterwards. */
export async function withHubbub<Result>(
  mode: Mode,
  { nodeCount = 1, ...options }: InstallationOptions & { nodeCount?: number },
  use: (hubbub: Installation) => Promise<Result>,
): Promise<Result> {
  const hubbub = new Installation();
  try {
    await hubbub.create(mode, { config: { limits: false }, ...options });
    await hubbub.addNodes(mode === 'cluster' ? nodeCount : 1);
    return await use(hubbub);
  } finally {
    await hubbub.destroy();
  }
}
