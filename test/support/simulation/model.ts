// What the database must hold once a history has drained, worked out from its events alone.
import { expect } from 'vitest';
import { partitionOf } from '../../../protocol/partitioner.ts';
import { listCopies } from '../../../store/copies.ts';
import { loadOutcomes } from '../../../store/outcomes.ts';
import { cell } from './app.ts';

export const KEYS = ['a', 'b', 'c', 'd'];
const STATUSES = { refuse: 'rejected', explode: 'failed' };

const isRefused = ({ message, payload }) => message === 'ask' && /[05]$/.test(payload.label);

function checkCell(own, events, stored, tallied, hasSteppedClocks) {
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
        of(applied, 'relay', 'ask').filter(
          (event) => event.key === sender && event.payload.other === own && !isRefused(event),
        ),
        ` from ${sender}`,
      ),
    );
  }
  for (const expected of inOrder) expect(marks.filter((mark) => expected.includes(mark))).toEqual(expected);
  const answers = of(mine, 'ask').map(
    (event) => `${event.payload.label} from ${own} ${isRefused(event) ? 'refused' : 'taken'}`,
  );
  const results = [...labels(of(mine, 'call', 'hold'), ' done'), ...answers];
  expect(marks.toSorted()).toEqual([...inOrder.flat(), ...results, ...labels(of(mine, 'later'), ' fired')].sort());
  for (const label of labels(of(mine, 'hold'))) {
    const duringHold = marks.slice(marks.indexOf(label) + 1, marks.indexOf(`${label} done`));
    expect(duringHold.filter((mark) => !results.includes(mark))).toEqual([]);
  }
  for (const { payload, acceptedAt } of hasSteppedClocks ? [] : of(mine, 'later')) {
    const inTime = labels(mine.filter((event) => event.acceptedAt < acceptedAt + 1000));
    const afterTimer = marks.slice(marks.indexOf(`${payload.label} fired`));
    expect(afterTimer.filter((mark) => inTime.includes(mark))).toEqual([]);
  }

  const flagsAfter = (list) =>
    KEYS.filter((flag) => of(list, 'toggle').filter(({ payload }) => payload.other === flag).length % 2 === 1);
  for (const event of of(mine, 'survey')) {
    const { label, other } = event.payload;
    const flagsThen = flagsAfter(mine.slice(0, mine.indexOf(event))).filter((flag) => flag >= other);
    const markKeys = marks.slice(0, marks.indexOf(label) + 1).map((_, index) => String(index));
    const { value } = stored.find(({ entry }) => entry === `surveys/${label}`);
    expect(cell.collections.surveys.read(value)).toEqual([...flagsThen.slice(0, 2), markKeys.sort().at(-1)]);
  }

  const flags = flagsAfter(mine);
  const rest = stored.map(({ entry }) => entry).filter((entry) => !/^(marks\/|surveys\/|\$state)/.test(entry));
  expect(rest.sort()).toEqual(flags.map((flag) => `flags/${flag}`));
  expect(tallied).toEqual(marks.length > 0 ? [{ cell: own, marks: marks.length, flags: flags.length }] : []);
}

export async function checkModel(db, { events, rebuiltCopy, hasSteppedClocks }) {
  const entries = await db.query('select actor, entry, value from hubbub.entries');
  const tallies = await db.query('select * from tally');
  for (const own of KEYS) {
    const stored = entries.filter(({ actor }) => actor === `cell/${own}`);
    checkCell(
      own,
      events,
      stored,
      tallies.filter((row) => row.cell === own),
      hasSteppedClocks,
    );
  }
  const outcomes = await loadOutcomes(
    db,
    events.map((event) => ({ envelopeId: event.id, partition: partitionOf(event.key, 3) })),
  );
  expect(outcomes.map((outcome) => outcome?.status)).toEqual(
    events.map(({ message }) => STATUSES[message] ?? 'applied'),
  );
  expect(await db.query('select from hubbub.dead_letters')).toHaveLength(
    events.filter(({ message }) => message === 'explode').length,
  );
  expect(await db.query('select from hubbub.parked union all select from hubbub.timers')).toEqual([]);
  expect(await listCopies(db)).toMatchObject([
    { live: true, isBehind: false, ...(rebuiltCopy && { id: rebuiltCopy }) },
  ]);
}
