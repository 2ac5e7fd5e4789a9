// Two rival owners of every partition and a projection worker, on one database that fails on cue.
import { setImmediate as nextTick } from 'node:timers/promises';
import { pino } from 'pino';
import { createProjector, createShard } from '../../../cli/steppers.ts';
import { engineMigrations, migrate } from '../../../platform/database/migrate.ts';
import { noSharedCache } from '../../../platform/shared/local-tier.ts';
import { claimInstallation } from '../../../platform/store/installation.ts';
import { TurnMarker } from '../../../platform/workers/turn-marker.ts';
import { packRecords } from '../../../processor/inputs/log-input.ts';
import { ensureLiveCopies, requestCopy } from '../../../projections/copies.ts';
import { encode } from '../../../protocol/codec.ts';
import { Ids } from '../../../protocol/ids.ts';
import { partitionOf } from '../../../protocol/partitioner.ts';
import { app, tally } from './app.ts';

const PARTITIONS = [0, 1, 2];
const logger = pino({ level: 'silent' });
const host = { marker: new TurnMarker(), wake() {} };

export async function prepare(db) {
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, PARTITIONS.length, 'table');
  await ensureLiveCopies(db, [tally]);
}

export class World {
  /** Each event once, in the order of its first append. */
  readonly events = [];
  readonly db;
  readonly #log = PARTITIONS.map(() => []);
  readonly #owners = [];
  #projector;
  #now = 1_800_000_000_000;
  #fault;

  constructor(db) {
    this.db = db;
  }

  async reset() {
    const tables = ['entries', 'outcomes', 'mail', 'timers', 'effects', 'parked', 'dead_letters', 'changes'].map(
      (name) => `hubbub.${name}`,
    );
    await this.db.batch([
      { text: `truncate tally, ${tables}` },
      { text: 'update hubbub.partitions set next_offset = 0' },
    ]);
    for (const owner of [0, 1]) await this.crash({ owner });
    this.#projector = createProjector(app, { ...this.#services(), cache: noSharedCache }, host);
  }

  append({ key, message, other }) {
    const label = `e${this.events.length}`;
    const id = this.events.length.toString(16).padStart(32, '0');
    this.events.push({ v: 1, id, actor: 'cell', key, message, payload: { label, other }, acceptedAt: this.#now });
    this.repeat({ which: this.events.length - 1 });
  }

  repeat({ which }) {
    const event = this.events[which % this.events.length];
    const records = event && this.#log[partitionOf(event.key, PARTITIONS.length)];
    records?.push({ offset: records.length, value: Buffer.from(encode(event)) });
  }

  tick({ ms }) {
    this.#now += ms;
  }

  async crash({ owner }) {
    const shard = await createShard(app, { ...this.#services(), ids: new Ids('key') }, host);
    this.#owners[owner] = { shard, offsets: new Map(PARTITIONS.map((partition) => [partition, 0])) };
  }

  async process({ owner, limit = 1000, poll = true, fault }) {
    const self = this.#owners[owner];
    const records = packRecords(
      [...self.offsets].map(([partition, from]) => [partition, this.#log[partition].slice(from, from + limit)]),
    );
    const result = await this.#withFault(fault, 1 - owner, () =>
      self.shard.step({
        owned: self.offsets,
        records,
        hasMail: poll,
        poll,
        condemned: new Map(),
        behind: [],
        share: limit / 2000,
        canShrink: true,
      }),
    );
    self.offsets = result?.nextOffsets ?? self.offsets;
    // Lets the effects that it launched end.
    await nextTick();
    return result;
  }

  project({ fault }) {
    return this.#withFault(fault, 0, () =>
      this.#projector.step({ names: ['tally'], changedSources: new Set(), poll: true, suspended: new Map() }),
    );
  }

  async rebuild() {
    await requestCopy(this.db, tally, 'rebuild');
  }

  /** Runs without faults until nothing is left to do. */
  async drain() {
    for (let round = 0; round < 500; round++) {
      this.#now += 1000;
      const { itemCount, nextDueInMs } = (await this.process({ owner: 0 })) ?? {};
      const [{ open }] = await this.db.query(
        'select exists (select from hubbub.effects) or exists (select from hubbub.mail) as open',
      );
      if (itemCount === 0 && nextDueInMs === Number.POSITIVE_INFINITY && !open) break;
    }
    // A new worker does not wait out the old one's backoff.
    this.#projector = createProjector(app, { ...this.#services(), cache: noSharedCache }, host);
    for (let result = await this.project({}); result.hasMore || result.wantsPoll; ) result = await this.project({});
  }

  async #withFault(fault, rival, step) {
    this.#fault = fault && { ...fault, rival };
    try {
      return await step();
    } catch (error) {
      if (error.message !== 'injected' && error.code !== 'HB001') throw error;
    } finally {
      this.#fault = undefined;
    }
  }

  #services() {
    const faulty =
      (method) =>
      async (...args) => {
        const fault = this.#fault;
        const strikes = fault && (fault.at === 'commit' ? method !== 'query' : fault.at-- === 0);
        if (!strikes) return this.db[method](...args);
        this.#fault = undefined;
        if (fault.kind === 'overtaken') await this.process({ owner: fault.rival });
        const answer = fault.kind === 'refused' ? undefined : await this.db[method](...args);
        if (fault.kind === 'overtaken') return answer;
        throw new Error('injected');
      };
    const db = { query: faulty('query'), batch: faulty('batch'), transaction: faulty('transaction') };
    return { db, logger, clock: () => this.#now };
  }
}
