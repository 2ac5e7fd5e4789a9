import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { partitionOf } from '../../protocol/partitioner.ts';
import { upTo } from '../lab/client.ts';
import { Balancer } from './balancer.ts';
import { type Build, copyBuild, type Safeguard } from './build.ts';
import type { Violation } from './checker.ts';
import type { ChaosNode } from './node.ts';

/** However crowded the machine, what has not happened by then is stuck. */
export const PATIENCE_MS = 300_000;
const RETRY_EVERY_MS = 200;
const PARTITION_COUNT = 16;

/** One key in each partition. */
export const PROBE_KEYS = upTo(PARTITION_COUNT).map(
  (partition) => `probe-${upTo(1000).find((at) => partitionOf(`probe-${at}`, PARTITION_COUNT) === partition)}`,
);

export type Fault = () => Promise<unknown>;
export type Faults = Record<string, Fault>;

/** One installation under load and faults, and the record of what happened to it. */
export class Trial {
  readonly folder = mkdtempSync(join(tmpdir(), 'hubbub-chaos-'));
  readonly projectionThrowsFile = join(this.folder, 'projection-throws');
  readonly build: Build;
  readonly nodes: ChaosNode[] = [];
  readonly balancer = new Balancer(this);
  readonly violations: Violation[] = [];
  /** Whatever else is worth counting, by name. */
  readonly counts: Record<string, number> = {};
  readonly faultCounts: Record<string, number> = {};
  /** The keys of the messages that were sent in order to become dead letters. */
  readonly poisonedKeys: string[] = [];
  acceptedCount = 0;
  isLoading = true;
  readonly #ending = new AbortController();
  readonly #report: (line: string) => void;
  readonly #remove = () => rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });

  constructor(report: (line: string) => void, without?: Safeguard) {
    this.#report = report;
    process.on('exit', this.#remove);
    this.build = copyBuild(this.folder, without);
  }

  /** Aborted once anything has failed, which ends every wait. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  violate(kind: Violation['kind'], detail: string): void {
    if (this.violations.push({ kind, detail }) <= 10) this.#report(`${kind}: ${detail}`);
  }

  count(name: string, times = 1): void {
    this.counts[name] = (this.counts[name] ?? 0) + times;
  }

  /** A fault counts once it has struck and its cause is gone again. */
  async inflict(name: string, fault: Fault): Promise<void> {
    const startedAt = performance.now();
    await fault();
    this.faultCounts[name] = (this.faultCounts[name] ?? 0) + 1;
    this.#report(`${name} (${((performance.now() - startedAt) / 1000).toFixed(1)} s)`);
  }

  /** Tries until it gives something, through errors too. */
  async until<Result>(what: string, attempt: () => Result | Promise<Result>, everyMs = RETRY_EVERY_MS) {
    let cause: unknown;
    for (const giveUpAt = performance.now() + PATIENCE_MS; performance.now() < giveUpAt; await sleep(everyMs)) {
      this.signal.throwIfAborted();
      try {
        const result = await attempt();
        if (result) return result as Exclude<NonNullable<Result>, false>;
      } catch (error) {
        cause = error;
      }
    }
    throw new Error(`Gave up waiting until ${what}. The nodes' logs are in ${this.folder}.`, { cause });
  }

  /** Resolves once every partition has applied all that it had accepted before. */
  async everyPartitionWorks(except?: ChaosNode): Promise<void> {
    await Promise.all(PROBE_KEYS.map((key) => this.probe(key, except)));
  }

  async probe(key: string, except?: ChaosNode): Promise<void> {
    await this.balancer.ask({ path: `/v1/actors/journal/${key}/probe`, body: {} }, except);
  }

  /** Runs them all to their ends. The first to fail makes the others give up. */
  async together(work: Promise<unknown>[]): Promise<void> {
    await Promise.all(work.map((one) => one.catch((error) => this.#ending.abort(error))));
    this.signal.throwIfAborted();
  }

  async close({ keepsLogs }: { keepsLogs: boolean }): Promise<void> {
    this.#ending.abort(new Error('The trial is over.'));
    await Promise.all([this.balancer.close(), ...this.nodes.map((node) => node.stop('SIGKILL'))]);
    const logs = keepsLogs ? readdirSync(this.folder).filter((name) => name.endsWith('.log')) : [];
    process.off('exit', this.#remove);
    if (logs.length === 0) return this.#remove();
    for (const name of readdirSync(this.folder)) {
      if (!logs.includes(name)) rmSync(join(this.folder, name), { recursive: true });
    }
    this.#report(`The nodes' logs are in ${this.folder}.`);
  }
}
