// The real processor and projector under seeded faults. SIMULATION_SEED is the first seed, and SIMULATION_RUNS how many.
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
const history = fc.array(
  fc.oneof(
    step(32, 'append', { key, other: key, message: fc.constantFrom(...cell.messages.keys()) }),
    step(6, 'repeat', { which: fc.nat(100) }),
    step(16, 'process', { node, fault, poll, limits: fc.tuple(limit, limit, limit) }),
    step(4, 'project', { node, fault, poll }),
    step(2, 'crash', { node }),
    step(3, 'land'),
    step(3, 'tick', { ms: fc.nat(1500) }),
    step(1, 'rebuild'),
  ),
  { minLength: 30, maxLength: 90, size: 'max' },
);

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
  const property = fc.asyncProperty(history, async (steps) => {
    world = new World(db);
    await world.reset();
    for (const { action, ...fields } of steps) await world[action](fields);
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
  for (let seed = 1; seed <= 8; seed++) traces.set(seed, await simulate(real, seed));
  for (const [seed, trace] of [...traces].reverse()) expect(await simulate(real, seed)).toEqual(trace);
  const seen = new Set([...traces.values()].flat());
  expect(FAULT_KINDS.filter((kind) => !seen.has(`${kind} batch`))).toEqual([]);
});

// Plain inserts would let a primary key stand in for the missing guard.
const lenient = ({ text, params }) => ({
  text: /insert into/.test(text) && !/on conflict/.test(text) ? `${text} on conflict do nothing` : text,
  params,
});
const without = (pattern) => ({
  transaction: real.transaction,
  query: async (text, params) => (pattern.test(text) ? [] : real.query(text, params)),
  batch: (statements) =>
    real.batch(
      statements.map(lenient).map((statement) =>
        pattern.test(statement.text)
          ? {
              ...statement,
              text: `update hubbub.partitions set commit_number = commit_number + 1, next_offset = next
                from unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::bigint[]) as given(number, _, next) where partition = number`,
            }
          : statement,
      ),
    ),
});

test.for([
  ['fencing', /hubbub\.fence/],
  ['de-duplication', /from hubbub\.outcomes/],
])('the model catches a build without %s', { timeout: 300_000 }, async ([, pattern]) => {
  let failure;
  for (let seed = 1; seed <= 100 && !failure; seed++) {
    await simulate(without(pattern), seed, { endOnFailure: true }).catch((error) => (failure = error));
  }
  expect(failure?.cause?.name).toBe('AssertionError');
});
