// Two nodes that each believe they own every partition and every projection, on one database that fails on cue.
import { setImmediate as nextTick } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, vi } from 'vitest';
import { createProjector, createShard } from '../../../node/workers.ts';
import { noSharedCache } from '../../../platform/shared/local-tier.ts';
import { TurnMarker } from '../../../platform/workers/turn-marker.ts';
import { packRecords } from '../../../processor/inputs/log-input.ts';
import { sourcesOf } from '../../../projections/change-set.ts';
import { dropCopy, ensureLiveCopies, listCopies, requestCopy } from '../../../projections/copies.ts';
import { encode } from '../../../protocol/codec.ts';
import { Ids } from '../../../protocol/ids.ts';
import { partitionOf } from '../../../protocol/partitioner.ts';
import { claimInstallation } from '../../../store/installation.ts';
import { engineMigrations, migrate } from '../../../store/migrate.ts';
import { app, tally } from './app.ts';
import { FaultyDatabase, Injected } from './faults.ts';

const PARTITIONS = [0, 1, 2];
const logger = pino({ level: 'silent' });
const host = { marker: new TurnMarker(), wake() {} };

export async function prepare(db) {
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, PARTITIONS.length, 'table');
  await ensureLiveCopies(db, [tally]);
}

/** Needs vitest's fake `performance`, which the projector's backoff reads. */
export class World {
  /** Each event once, in the order of its first append. */
  readonly events = [];
  readonly faulty;
  /** The newest copy that was asked for. */
  rebuiltCopy = 0;
  readonly #db;
  readonly #services;
  readonly #log = PARTITIONS.map(() => []);
  readonly #nodes = [];
  #now = 1_800_000_000_000;

  constructor(db) {
    this.#db = db;
    this.faulty = new FaultyDatabase(db);
    this.#services = { db: this.faulty, logger, clock: () => this.#now, ids: new Ids('key'), cache: noSharedCache };
  }

  async reset() {
    const tables = ['entries', 'outcomes', 'mail', 'timers', 'effects', 'parked', 'dead_letters', 'changes'];
    // A history that failed may have left a rebuild behind.
    for (const { id, live } of await listCopies(this.#db))
      if (!live) await this.#db.transaction((tx) => dropCopy(tx, id));
    await this.#db.batch([
      { text: `truncate tally, ${tables.map((name) => `hubbub.${name}`)}` },
      { text: 'delete from hubbub.projection_reports' },
      { text: 'update hubbub.partitions set next_offset = 0, commit_number = 0, reached_at = 0' },
      { text: 'update hubbub.projection_positions set commit_number = 0' },
    ]);
    for (const node of [0, 1]) await this.crash({ node });
  }

  append({ key, message, other }) {
    const label = `e${this.events.length}`;
    const id = this.events.length.toString(16).padStart(32, '0');
    this.events.push({ v: 1, id, actor: 'cell', key, message, payload: { label, other }, acceptedAt: this.#now });
    this.repeat({ which: this.events.length - 1 });
  }

  /** The log's acknowledgement was lost, so the event is sent again. */
  repeat({ which }) {
    const event = this.events[which % this.events.length];
    const records = event && this.#log[partitionOf(event.key, PARTITIONS.length)];
    records?.push({ offset: records.length, value: Buffer.from(encode(event)) });
  }

  tick({ ms }) {
    this.#now += ms;
    vi.advanceTimersByTime(ms);
  }

  /** The node loses all that it had in memory, and is given the log from its start. */
  async crash({ node }) {
    this.#nodes[node] = {
      shard: await createShard(app, this.#services, host),
      projector: createProjector(app, this.#services, host),
      offsets: new Map(PARTITIONS.map((partition) => [partition, 0])),
    };
  }

  /** `limits` says how many records each partition delivers. The others are delayed. */
  async process({ node, limits = [1000, 1000, 1000], poll = true, fault }) {
    const self = this.#nodes[node];
    const spans = [...self.offsets].map(([partition, from]) => ({ partition, from, to: from + limits[partition] }));
    const input = {
      owned: self.offsets,
      records: packRecords(spans.map(({ partition, from, to }) => [partition, this.#log[partition].slice(from, to)])),
      behind: spans.filter(({ partition, to }) => to < this.#log[partition].length).map(({ partition }) => partition),
      hasMail: poll,
      poll,
      condemned: new Map(),
      share: Math.max(1, ...limits) / 2000,
      canShrink: true,
    };
    const runRival = () => this.process({ node: 1 - node });
    const result = await this.#withFault(node, fault && { ...fault, runRival }, () => self.shard.step(input));
    self.offsets = result?.nextOffsets ?? self.offsets;
    // Lets the effects that it launched end.
    await nextTick();
    return result;
  }

  project({ node, poll = true, fault }) {
    const input = { names: ['tally'], changedSources: new Set(sourcesOf(tally)), poll, suspended: new Map() };
    const runRival = () => this.project({ node: 1 - node });
    return this.#withFault(node, fault && { ...fault, runRival }, () => this.#nodes[node].projector.step(input));
  }

  async rebuild() {
    this.rebuiltCopy = await requestCopy(this.#db, tally, 'rebuild');
  }

  /** The oldest late commit reaches the database. */
  async land() {
    await this.faulty.late.shift()?.().catch(unlessExpected);
  }

  /** Runs without faults until nothing is left to do. Then whatever was still late arrives. */
  async drain() {
    await repeatUntil('the processor', async () => {
      this.tick({ ms: 2000 });
      const { itemCount, nextDueInMs } = (await this.process({ node: 0 })) ?? {};
      if (itemCount !== 0 || nextDueInMs !== Number.POSITIVE_INFINITY) return false;
      return (await this.#db.query('select from hubbub.effects union all select from hubbub.mail')).length === 0;
    });
    while (this.faulty.late.length > 0) await this.land();
    await repeatUntil('the projector', async () => {
      const { hasMore, wantsPoll } = await this.project({ node: 0 });
      return !hasMore && !wantsPoll;
    });
  }

  async #withFault(node, fault, step) {
    this.faulty.fault = fault;
    const result = await step().catch(unlessExpected);
    this.faulty.fault = undefined;
    if (fault?.isFatal) await this.crash({ node });
    return result;
  }
}

function unlessExpected(error) {
  if (!(error instanceof Injected) && error.code !== 'HB001') throw error;
}

async function repeatUntil(name, isDone) {
  for (let round = 0; !(await isDone()); round++) expect(round, `rounds of ${name}`).toBeLessThan(500);
}
