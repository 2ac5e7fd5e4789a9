// The real processor and projector under seeded faults. SIMULATION_RUNS and SIMULATION_SEED choose other runs.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';
import { loadOutcomes } from '../../platform/store/outcomes.ts';
import { partitionOf } from '../../protocol/partitioner.ts';
import { cell } from '../support/simulation/app.ts';
import { prepare, World } from '../support/simulation/world.ts';

const KEYS = ['a', 'b', 'c', 'd'];
const seed = Number(process.env.SIMULATION_SEED ?? 1);
const numRuns = Number(process.env.SIMULATION_RUNS ?? 100);
const STATUSES = { refuse: 'rejected', explode: 'failed' };

const key = fc.constantFrom(...KEYS);
const owner = fc.nat(1);
const fault = fc.option(
  fc.record({
    kind: fc.constantFrom('refused', 'answer lost', 'overtaken'),
    at: fc.oneof(fc.nat(10), fc.constant('commit')),
  }),
  { freq: 2 },
);
const step = (weight, action, fields = {}) => ({
  weight,
  arbitrary: fc.record({ action: fc.constant(action), ...fields }),
});
const history = fc.array(
  fc.oneof(
    step(16, 'append', { key, other: key, message: fc.constantFrom(...cell.messages.keys()) }),
    step(3, 'repeat', { which: fc.nat(100) }),
    step(8, 'process', { owner, fault, limit: fc.integer({ min: 1, max: 12 }), poll: fc.boolean() }),
    step(2, 'project', { fault }),
    step(1, 'crash', { owner }),
    step(1, 'tick', { ms: fc.nat(1500) }),
    step(1, 'rebuild'),
  ),
  { minLength: 30, maxLength: 90, size: 'max' },
);

async function checkCell(db, events, own) {
  const stored = await db.query('select entry, value from hubbub.entries where actor = $1', [`cell/${own}`]);
  const marks = [];
  for (const { entry, value } of stored)
    if (entry.startsWith('marks/')) marks[Number(entry.slice(6))] = cell.collections.marks.read(value);
  const applied = events.filter(({ message }) => !STATUSES[message]);
  const mine = applied.filter((event) => event.key === own);
  const labels = (list, suffix = '') => list.map(({ payload }) => payload.label + suffix);
  const of = (list, ...messages) => list.filter(({ message }) => messages.includes(message));

  const inOrder = [labels(mine)];
  for (const sender of KEYS) {
    inOrder.push(
      labels(
        of(applied, 'relay').filter((event) => event.key === sender && event.payload.other === own),
        ` from ${sender}`,
      ),
    );
  }
  for (const expected of inOrder) expect(marks.filter((mark) => expected.includes(mark))).toEqual(expected);
  const results = labels(of(mine, 'call', 'hold'), ' done');
  expect(marks.toSorted()).toEqual([...inOrder.flat(), ...results, ...labels(of(mine, 'later'), ' fired')].sort());
  for (const label of labels(of(mine, 'hold'))) {
    const duringHold = marks.slice(marks.indexOf(label) + 1, marks.indexOf(`${label} done`));
    expect(duringHold.filter((mark) => !results.includes(mark))).toEqual([]);
  }

  const flags = KEYS.filter(
    (flag) => of(mine, 'toggle').filter(({ payload }) => payload.other === flag).length % 2 === 1,
  );
  const rest = stored.map(({ entry }) => entry).filter((entry) => !/^(marks\/|\$state)/.test(entry));
  expect(rest.sort()).toEqual(flags.map((flag) => `flags/${flag}`));
  const tallied = await db.query('select marks, flags from tally where cell = $1', [own]);
  expect(tallied).toEqual(marks.length > 0 ? [{ marks: marks.length, flags: flags.length }] : []);
}

function simulate(db, options = {}) {
  const property = fc.asyncProperty(history, async (steps) => {
    const world = new World(db);
    await world.reset();
    for (const { action, ...fields } of steps) await world[action](fields);
    await world.drain();

    const { events } = world;
    for (const own of KEYS) await checkCell(db, events, own);
    const outcomes = await loadOutcomes(
      real,
      events.map((event) => ({ envelopeId: event.id, partition: partitionOf(event.key, 3) })),
    );
    expect(outcomes.map((outcome) => outcome?.status)).toEqual(
      events.map(({ message }) => STATUSES[message] ?? 'applied'),
    );
    expect(await db.query('select from hubbub.dead_letters')).toHaveLength(
      events.filter(({ message }) => message === 'explode').length,
    );
  });
  return fc.assert(property, { seed, numRuns, ...options });
}

let real;
beforeAll(async () => {
  real = await openInMemory();
  await prepare(real);
});
afterAll(() => real.close());

test('every history ends as the model says', () => simulate(real), 60_000 + numRuns * 5000);

// Plain inserts would let a primary key stand in for the missing guard.
const lenient = ({ text, params }) => ({
  text: /^insert/.test(text) && !/on conflict/.test(text) ? `${text} on conflict do nothing` : text,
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

test.each([
  ['fencing', /hubbub\.fence/],
  ['de-duplication', /from hubbub\.outcomes/],
])(
  'the model catches a build without %s',
  async (_, pattern) => {
    const failure = await simulate(without(pattern), { endOnFailure: true, numRuns: 100 }).catch((error) => error);
    expect(failure?.cause?.name).toBe('AssertionError');
  },
  300_000,
);
