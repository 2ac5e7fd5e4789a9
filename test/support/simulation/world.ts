// Two nodes that each believe they own every partition and every projection, on one database that fails on cue.
import { setImmediate as nextTick } from 'node:timers/promises';
import { pino } from 'pino';
import { expect, vi } from 'vitest';
import { createActorWorker, createProjectionWorker } from '../../../node/workers.ts';
import { LocalBus } from '../../../platform/redis/local-bus.ts';
import { noSharedCache } from '../../../platform/redis/local-tier.ts';
import { noTracing } from '../../../platform/telemetry/spans.ts';
import { TurnMarker } from '../../../platform/workers/turn-marker.ts';
import { Dispatcher } from '../../../processor/dispatcher.ts';
import { Upkeep } from '../../../processor/upkeep.ts';
import { encode } from '../../../protocol/codec.ts';
import { Ids } from '../../../protocol/ids.ts';
import { partitionOf } from '../../../protocol/partitioner.ts';
import { dropCopy, ensureLiveCopies, listCopies, requestCopy, sourcesOf } from '../../../store/copies.ts';
import { onHint } from '../../../store/hints.ts';
import { claimInstallation } from '../../../store/installation.ts';
import { engineMigrations, migrate } from '../../../store/migrate.ts';
import { loadPositions } from '../../../store/partitions.ts';
import { app, tally } from './app.ts';
import { FaultyDatabase, Injected } from './faults.ts';
import { PARTITIONS, SimulatedLog, SimulatedSubscription } from './log.ts';

const DAY_MS = 86_400_000;
const logger = pino({ level: 'silent' });
const telemetry = { logger, tracing: noTracing, metrics: { measure() {} } };
const host = { marker: new TurnMarker(), wake() {} };

export async function prepare(db) {
  await migrate(db, [engineMigrations]);
  await claimInstallation(db, PARTITIONS.length, 'table');
  await ensureLiveCopies(db, [tally]);
}

/** Needs vitest's fake `performance`, which stands for the time that really passes. */
export class World {
  /** Each event once, in the order of its first append. */
  readonly events = [];
  readonly faulty;
  /** The newest copy that was asked for. */
  rebuiltCopy = 0;
  /** Timers go by a clock, so they keep their place among events only while the clocks are right. */
  hasSteppedClocks = false;
  readonly #db;
  readonly #log = new SimulatedLog();
  readonly #nodes = [];
  /** How far ahead each node's clock is. It outlives a crash. */
  readonly #skews = [0, 0];
  #now = 1_800_000_000_000;

  constructor(db) {
    this.#db = db;
    this.faulty = new FaultyDatabase(db);
  }

  async reset() {
    await this.restoreEmptyDatabase();
    for (const node of [0, 1]) await this.crash({ node });
  }

  async restoreEmptyDatabase() {
    const tables = ['entries', 'outcomes', 'mail', 'timers', 'effects', 'parked', 'dead_letters', 'changes'];
    // A history that failed may have left a rebuild behind.
    for (const { id, live } of await listCopies(this.#db))
      if (!live) await this.#db.transaction((tx) => dropCopy(tx, id));
    await this.#db.batch([
      { text: `truncate tally, ${tables.map((name) => `hubbub.${name}`)}` },
      { text: 'delete from hubbub.projection_reports' },
      { text: 'update hubbub.partitions set next_offset = 0, commit_number = 0, commit_token = 0, reached_at = 0' },
      { text: 'update hubbub.projection_positions set commit_number = 0' },
      { text: 'update hubbub.age set milliseconds = $1', params: [this.#now] },
    ]);
  }

  append({ node = 0, key, message, other }) {
    const label = `e${this.events.length}`;
    const id = this.events.length.toString(16).padStart(32, '0');
    this.events.push({
      v: 1,
      id,
      actor: 'cell',
      key,
      message,
      payload: { label, other },
      acceptedAt: this.#now + this.#skews[node],
    });
    this.repeat({ which: this.events.length - 1 });
  }

  /** The log's acknowledgement was lost, so the event is sent again. */
  repeat({ which }) {
    const event = this.events[which % this.events.length];
    const records = event && this.#log.records[partitionOf(event.key, PARTITIONS.length)];
    records?.push({ offset: records.length, value: Buffer.from(encode(event)) });
  }

  tick({ ms }) {
    this.#now += ms;
    vi.advanceTimersByTime(ms);
  }

  stepClock({ node, aheadMs }) {
    this.#skews[node] = aheadMs;
    this.hasSteppedClocks ||= aheadMs !== 0;
  }

  /** The node loses all that it had in memory. A step that is stalled in the database lives on, as if it had only paused. */
  async crash({ node }) {
    const clock = () => this.#now + this.#skews[node];
    const services = { db: this.faulty, logger, clock, ids: new Ids('key'), cache: noSharedCache };
    const worker = await createActorWorker(app, services, host);
    const subscription = new SimulatedSubscription(this.#log);
    // Only its own hints reach a node.
    const bus = new LocalBus(logger);
    onHint(bus, 'mail', (partitions) => dispatcher.noteMail(partitions));
    const dispatcher = new Dispatcher(
      'simulated',
      { startActorWorker: () => worker, subscription: () => subscription, bus, telemetry },
      () => {},
    );
    this.#nodes[node] = {
      dispatcher,
      subscription,
      projectionWorker: createProjectionWorker(app, services, host),
      upkeep: new Upkeep({ ...services, config: app.config, log: this.#log, owned: () => PARTITIONS }),
      stalled: new Set(),
    };
  }

  /** `limits` says how many records each partition delivers now. The others are delayed. */
  async process({ node, limits = [1000, 1000, 1000], batchSize = 4000, poll = true, fault }) {
    const { dispatcher, subscription, stalled } = this.#nodes[node];
    if (!subscription.delivered) {
      subscription.delivered = (await loadPositions(this.#db)).map(({ nextOffset }) => nextOffset);
      dispatcher.own(subscription.delivered.entries());
    }
    for (const partition of PARTITIONS) dispatcher.receive(partition, subscription.fetch(partition, limits[partition]));
    if (poll) dispatcher.poll();
    if (!stalled.has('processor')) dispatcher.budget.share = batchSize / 4000;
    const runRival = () => this.process({ node: 1 - node });
    const pace = await this.#withFault(node, 'processor', fault && { ...fault, runRival }, () => dispatcher.step());
    // Lets the effects that it launched end.
    await nextTick();
    return pace;
  }

  project({ node, poll = true, fault }) {
    const input = { names: ['tally'], changedSources: new Set(sourcesOf(tally)), poll, suspended: new Map() };
    const runRival = () => this.project({ node: 1 - node });
    const { projectionWorker } = this.#nodes[node];
    return this.#withFault(node, 'projections', fault && { ...fault, runRival }, () => projectionWorker.step(input));
  }

  tidy({ node, fault }) {
    const runRival = () => this.tidy({ node: 1 - node });
    const { upkeep } = this.#nodes[node];
    return this.#withFault(node, 'upkeep', fault && { ...fault, runRival }, () => upkeep.step());
  }

  async rebuild() {
    this.rebuiltCopy = await requestCopy(this.#db, tally, 'rebuild');
  }

  /** The oldest late commit reaches the database, or the oldest stall ends. */
  async land() {
    await this.faulty.late.shift()?.().catch(unlessExpected);
  }

  /** Runs on a new node without faults until nothing is left to do. Then whatever was still late or stalled goes on. */
  async drain() {
    if (this.#nodes[0].stalled.size > 0) await this.crash({ node: 0 });
    // Past every timer that a clock which was ahead has set.
    if (this.hasSteppedClocks) this.stepClock({ node: 0, aheadMs: 3 * DAY_MS });
    await repeatUntil('the processor', async () => {
      this.tick({ ms: 2000 });
      await this.process({ node: 0 });
      const ends = await this.#log.ends();
      if ((await loadPositions(this.#db)).some(({ partition, nextOffset }) => nextOffset < ends[partition]))
        return false;
      const waiting = ['effects', 'mail', 'timers'].map((table) => `select from hubbub.${table}`);
      return (await this.#db.query(waiting.join(' union all '))).length === 0;
    });
    while (this.faulty.late.length > 0) await this.land();
    await repeatUntil('the projectionWorker', async () => {
      const { hasMore, wantsPoll } = await this.project({ node: 0 });
      return !hasMore && !wantsPoll;
    });
  }

  /** Gives the step's result, or nothing if it failed or is stalled. */
  async #withFault(node, role, fault, step) {
    const { stalled } = this.#nodes[node];
    if (stalled.has(role)) return undefined;
    let onStall;
    const hasStalled = new Promise((resolve) => (onStall = resolve));
    const stall = () =>
      new Promise((end) => {
        stalled.add(role);
        this.faulty.late.push(async () => {
          end();
          await running;
          stalled.delete(role);
          await nextTick();
        });
        onStall();
      });
    this.faulty.fault = fault && { ...fault, stall };
    const running = step().catch(unlessExpected);
    const result = await Promise.race([running, hasStalled]);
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
