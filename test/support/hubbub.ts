// Runs real Hubbub processes for a test: one embedded node, or two nodes on real services.
import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, vi } from 'vitest';
import { Installation, type InstallationOptions } from '../../loadtest/lab/installation.ts';
import { seedEmbedded } from './databases.ts';
import { HubbubNode, MAIN } from './node.ts';

export { tokenFor } from './node.ts';
export const isCluster = process.env.TEST_MODE === 'cluster';
export const eventually = <Value>(check: () => Value, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 25 });
export const unique = (prefix = 'k') => `${prefix}-${randomBytes(6).toString('hex')}`;
export const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));

export interface HubbubOptions extends InstallationOptions {
  /** In a cluster. Two by default. */
  nodeCount?: number;
  /** A single node on the shared Postgres, whatever the mode. */
  onPostgres?: boolean;
}

export class Hubbub extends Installation<HubbubNode> {
  /** Starts no node. */
  async prepare(options: HubbubOptions = {}) {
    await this.create(options.onPostgres ? 'postgres' : isCluster ? 'cluster' : 'embedded', options);
    if (!this.env.DATABASE_URL) await seedEmbedded(this.env.HUBBUB_DATA_DIR);
    return this;
  }

  async start(options: HubbubOptions = {}) {
    await this.prepare(options);
    await this.addNodes(isCluster && !options.onPostgres ? (options.nodeCount ?? 2) : 1);
    return this;
  }

  protected override newNode(env: Record<string, string>) {
    return new HubbubNode(env, this.folder, [
      ...process.execArgv.filter((flag) => flag.startsWith('--wasm')),
      MAIN,
      'start',
    ]);
  }
}

/** One installation for all the tests of a file or a describe block. Options may come from a function that runs first. */
export function useHubbub(options: HubbubOptions | (() => HubbubOptions | Promise<HubbubOptions>) = {}) {
  const hubbub = new Hubbub();
  beforeAll(async () => void (await hubbub.start(typeof options === 'function' ? await options() : options)));
  afterAll(() => hubbub.destroy());
  return hubbub;
}
