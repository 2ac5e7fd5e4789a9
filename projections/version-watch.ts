// Keeps code and tables of different versions apart during a deploy or a rollback.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Projection } from '../api/define-projection.ts';
import type { Database } from '../platform/database/database.ts';
import { Pump } from '../platform/pump.ts';
import type { Logger } from '../platform/telemetry/logger.ts';
import { problem } from '../protocol/errors.ts';
import type { ListedCopy } from '../store/copies.ts';
import { cancelRollback, listCopies, requestCopy } from '../store/copies.ts';
import { sendHeartbeats } from '../store/projection-reports.ts';

const LOOK_EVERY_MS = 5000;
const LOOK_WHILE_UNFIT_MS = 200;
/** Newer code that has sent no heartbeat for this many looks in a row, which is half a minute, was rolled back. */
const SILENT_LOOKS = 6;
const LONGEST_WAIT_MS = 5000;

export interface VersionWatchServices {
  db: Database;
  projections: readonly Projection[];
  /** No other node can be running, so newer tables are a rollback at once. */
  isAlone: boolean;
  runsProjections: boolean;
  logger: Logger;
}

export class VersionWatch {
  readonly #services: VersionWatchServices;
  readonly #pump: Pump;
  readonly #newer = new Map<string, { heartbeats: number; silentLooks: number }>();
  /** Projections whose live tables are of an older version, or are still being filled for the first time. */
  #unfit: { name: string; tables: Set<string> }[] = [];
  #nextHeartbeatAt = 0;

  constructor(services: VersionWatchServices) {
    this.#services = services;
    this.#pump = new Pump("watching projections' versions", services.logger, async () => {
      await this.look();
      return { againInMs: this.#unfit.length > 0 ? LOOK_WHILE_UNFIT_MS : LOOK_EVERY_MS };
    });
  }

  async start(): Promise<void> {
    await this.look();
    this.#pump.wake();
  }

  stop(): Promise<void> {
    return this.#pump.stop();
  }

  /** One that this node's code cannot read yet. */
  get building(): string | undefined {
    return this.#unfit[0]?.name;
  }

  async look(): Promise<void> {
    const { db, projections } = this.#services;
    const copies = await listCopies(db);
    this.#unfit = projections.flatMap(({ name, version }) => {
      const own = copies.filter(({ projection }) => projection === name);
      const isFit = own.some((copy) => copy.live && copy.version >= version && !copy.scannedTo);
      return isFit
        ? []
        : { name, tables: new Set(own.flatMap(({ tables }) => tables.map((table) => table.toLowerCase()))) };
    });
    if (performance.now() < this.#nextHeartbeatAt) return;
    await this.#watchForRollbacks(copies);
    this.#nextHeartbeatAt = performance.now() + LOOK_EVERY_MS;
  }

  /** The same way to the database, but a statement that names an unfit table waits for the swap, or gets a 503. */
  guard(db: Database): Database {
    return {
      query: (text, params) => this.#whenFit(text, () => db.query(text, params)),
      batch: (statements) => this.#whenFit(statements.map(({ text }) => text).join(' '), () => db.batch(statements)),
      // Waiting within a transaction would hold up the swap.
      transaction: (work) =>
        db.transaction((tx) =>
          work({
            script: (text) => tx.script(text),
            query: (text, params) => this.#whenFit(text, () => tx.query(text, params), 0),
          }),
        ),
      close: () => db.close(),
    };
  }

  #whenFit<Result>(text: string, run: () => Promise<Result>, patienceMs = LONGEST_WAIT_MS): Promise<Result> {
    if (this.#unfit.length === 0) return run();
    const words = text.toLowerCase().match(/[\p{L}\p{N}_$]+/gu) ?? [];
    const unfit = this.#unfit.find(({ tables }) => words.some((word) => tables.has(word)));
    if (!unfit) return run();
    if (patienceMs <= 0)
      return Promise.reject(problem('unavailable', `The projection "${unfit.name}" is being built.`));
    return sleep(LOOK_WHILE_UNFIT_MS).then(() => this.#whenFit(text, run, patienceMs - LOOK_WHILE_UNFIT_MS));
  }

  /** Counts looks and not time, so that neither a clock nor a stalled database makes a running version seem gone. */
  async #watchForRollbacks(copies: readonly ListedCopy[]): Promise<void> {
    const { db, projections, isAlone, runsProjections } = this.#services;
    const running = isAlone
      ? []
      : await sendHeartbeats(
          db,
          projections.filter(({ version }) => version > 1),
        );
    for (const projection of runsProjections ? projections : []) {
      const own = copies.filter((copy) => copy.projection === projection.name);
      // A spare that nobody fills any more would keep every change in the outbox, and so hold up erasures.
      const newer = own.filter(({ version }) => version > projection.version);
      if (newer.length === 0) continue;
      const least = Math.min(...newer.map(({ version }) => version));
      const ofNewer = running.filter((row) => row.projection === projection.name && row.version >= least);
      const heartbeats = ofNewer.reduce((sum, row) => sum + row.heartbeats + 1, 0);
      const last = this.#newer.get(projection.name);
      const silentLooks = last?.heartbeats === heartbeats ? last.silentLooks + 1 : 0;
      this.#newer.set(projection.name, { heartbeats, silentLooks });
      if (isAlone || silentLooks >= SILENT_LOOKS) await requestCopy(db, projection, 'rebuild');
      else if (last && silentLooks === 0 && own.length > 1) await cancelRollback(db, projection.name);
    }
  }
}
