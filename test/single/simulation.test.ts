// The real queueing, processor, projections and upkeep under seeded faults, stalls and clock jumps. SIMULATION_SEED is the first seed, and SIMULATION_RUNS how many.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { prepared } from '../../platform/database/prepared.ts';
import { cell } from '../support/simulation/app.ts';
import { FAULT_KINDS } from '../support/simulation/faults.ts';
import { checkModel, KEYS } from '../support/simulation/model.ts';
import { prepare, World } from '../support/simulation/world.ts';

const firstSeed = Number(process.env.SIMULATION_SEED ?? 1);
const seedCount = Number(process.env.SIMULATION_RUNS ?? 200);

const key = fc.constantFrom(...KEYS);
const node = fc.nat(1);
const poll = fc.boolean();
const limit = fc.nat(12);
const fault = fc.option(
  fc.record({
    kind: fc.constantFrom(...FAULT_KINDS),
    at: fc.oneof(fc.nat(10), fc.constant('commit')),
    depth: fc.nat(20),
    isFatal: fc.boolean(),
  }),
  { freq: 3 },
);
const step = (weight, action, fields = {}) => ({
  weight,
  arbitrary: fc.record({ action: fc.constant(action), ...fields }),
});
const HOUR_MS = 3_600_000;
const aheadMs = fc.constantFrom(0, 700, -700, -HOUR_MS, 48 * HOUR_MS, -48 * HOUR_MS);
const steps = fc.array(
  fc.oneof(
    step(32, 'append', { node, key, other: key, message: fc.constantFrom(...cell.messages.keys()) }),
    step(6, 'repeat', { which: fc.nat(100) }),
    step(16, 'process', {
      node,
      fault,
      poll,
      limits: fc.tuple(limit, limit, limit),
      batchSize: fc.constantFrom(3, 9, 4000),
    }),
    step(4, 'project', { node, fault, poll }),
    step(2, 'crash', { node }),
    step(3, 'land'),
    step(3, 'tick', { ms: fc.oneof({ weight: 5, arbitrary: fc.nat(1500) }, fc.constant(40_000)) }),
    step(1, 'rebuild'),
    step(3, 'tidy', { node, fault }),
    step(3, 'stepClock', { node, aheadMs }),
  ),
  { minLength: 30, maxLength: 90, size: 'max' },
);
// Half of the histories keep their clocks right, so that the order of timers can be checked too.
const history = fc
  .tuple(steps, fc.boolean())
  .map(([all, isPunctual]) => all.filter(({ action }) => !isPunctual || action !== 'stepClock'));

let real;
beforeAll(async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const db = await openInMemory();
  // On tables this small, planning is most of a statement's cost.
  const planOnce = (text) => (/^(select|insert|update|delete) /.test(text) ? prepared(text) : text);
  real = {
    ...db,
    query: (text, params) => db.query(planOnce(text), params),
    batch: (statements) => db.batch(statements.map(({ text, params }) => ({ text: planOnce(text), params }))),
  };
  await prepare(real);
});
afterAll(() => real.close());

/** Gives the calls and faults that the database saw. A failure names its seed and its shrunk history. */
async function simulate(db, seed, options = {}) {
  let world;
  const property = fc.asyncProperty(history, async (chosen) => {
    world = new World(db);
    await world.reset();
    for (const { action, ...fields } of chosen) await world[action](fields);
    await world.drain();
    await checkModel(real, world);
  });
  await fc.assert(property, { seed, numRuns: 1, unbiased: true, ...options });
  // Nothing else clears away the dropped copies or the write-ahead log.
  if (seed % 100 === 0) for (const chore of ['vacuum', 'checkpoint']) await real.query(chore);
  return world.faulty.trace;
}

test('every history ends as the model says', { timeout: 60_000 + seedCount * 10_000 }, async () => {
  for (let done = 1; done <= seedCount; done++) {
    await simulate(real, firstSeed + done - 1);
    if (done % 250 === 0) process.stdout.write(`Seeds ${firstSeed} to ${firstSeed + done - 1} passed.\n`);
  }
});

test('a seed replays the same calls whatever ran before it, and a few seeds meet every fault', {
  timeout: 300_000,
}, async () => {
  const traces = new Map();
  for (let seed = 1; seed <= 12; seed++) traces.set(seed, await simulate(real, seed));
  for (const [seed, trace] of [...traces].reverse()) expect(await simulate(real, seed)).toEqual(trace);
  const seen = new Set([...traces.values()].flat());
  expect(FAULT_KINDS.filter((kind) => !seen.has(`${kind} batch`))).toEqual([]);
});

// Plain inserts would let a primary key stand in for the missing guard.
const lenient = ({ text, params }) => ({
  text: /insert into/.test(text) && !/on conflict/.test(text) ? `${text} on conflict do nothing` : text,
  params,
});
const rewriting = (rewrite) => ({
  transaction: real.transaction,
  query: (text, params) => real.query(rewrite(text), params),
  batch: (statements) =>
    real.batch(statements.map(lenient).map(({ text, params }) => ({ text: rewrite(text), params }))),
});
const NO_FENCE = `update hubbub.partitions set commit_number = commit_number + 1, commit_token = $4, next_offset = next
  from unnest($1::smallint[], $2::bigint[], $3::bigint[], $5::bigint[], $6::bigint[], $7::bigint[]) as given(number, a, b, next)
  where partition = number`;
const NEWEST_ACCEPT_HOUR = '(select (max(reached_at) / 3600000)::int from hubbub.partitions)';

test.for([
  ['fencing', (text) => (text.includes('hubbub.fence') ? NO_FENCE : text)],
  ['de-duplication', (text) => text.replace('select body from hubbub.outcomes where', '$& false and')],
  [
    'an age that ignores clocks',
    (text) => text.replace('hour < (select hubbub.age_hour())', `hour < ${NEWEST_ACCEPT_HOUR}`),
  ],
])('the model catches a build without %s', { timeout: 300_000 }, async ([, rewrite]) => {
  let failure;
  for (let seed = 1; seed <= 100 && !failure; seed++) {
    await simulate(rewriting(rewrite), seed, { endOnFailure: true }).catch((error) => (failure = error));
  }
  expect(failure?.cause?.name).toBe('AssertionError');
});

async function newWorld() {
  const world = new World(real);
  await world.reset();
  return { world, mark: () => world.append({ key: 'a', message: 'mark', other: 'a' }) };
}

test('an owner that wakes after a restore is fenced, though the commit number is the one that it knew', async () => {
  const { world, mark } = await newWorld();
  mark();
  await world.process({ node: 0 });
  await world.restoreEmptyDatabase();
  mark();
  await world.process({ node: 1 });
  mark();
  await world.process({ node: 0, poll: false });
  await world.drain();
  await checkModel(real, world);
});

test('an outcome lasts a day of real time, and for as long as a repeat may wait in the log', async () => {
  const { world, mark } = await newWorld();
  async function outcomesAfter(hours) {
    for (let step = 0; step < 4 * hours; step++) {
      world.tick({ ms: HOUR_MS / 4 });
      // Two nodes at once count no time twice.
      for (const node of [0, 1]) await world.tidy({ node });
    }
    return (await real.query('select from hubbub.outcomes')).length;
  }
  mark();
  await world.drain();
  world.repeat({ which: 0 });
  expect(await outcomesAfter(30)).toBe(1);
  await world.drain();
  await checkModel(real, world);
  expect([await outcomesAfter(25), await outcomesAfter(4)]).toEqual([1, 0]);
});

test('an owner that began before a source was followed puts its changes into the outbox from then on', async () => {
  await real.query('delete from hubbub.followed_sources');
  const { world, mark } = await newWorld();
  mark();
  await world.process({ node: 0 });
  expect(await real.query('select from hubbub.changes')).toEqual([]);
  await prepare(real);
  await world.rebuild();
  await world.project({ node: 0 });
  mark();
  await world.process({ node: 0, poll: false });
  await world.drain();
  await checkModel(real, world);
});
