// An actor that writes down everything it is given, so that a model can check the record.
import { assembleApp } from '../../../api/app.ts';
import { collection, defineActor, defineEffect, defineProjection, Type } from '../../../index.ts';

const schema = Type.Object({ label: Type.String(), other: Type.String() });
const record = (context, label) => context.entries.marks.set(String(context.state.count++), label);
const recording = (then = (_context, _payload) => {}) => ({
  schema,
  handle(context, payload) {
    record(context, payload.label);
    then(context, payload);
  },
});

export const cell = defineActor({
  name: 'cell',
  state: () => ({ count: 0 }),
  collections: { marks: collection<string>(), flags: collection<true>(), surveys: collection<string[]>() },
  messages: {
    mark: recording(),
    toggle: recording(({ entries: { flags } }, { other }) =>
      flags.has(other) ? flags.delete(other) : flags.set(other, true),
    ),
    relay: recording((context, { label, other }) =>
      context.send(cell, other, 'mark', { label: `${label} from ${context.key}`, other }),
    ),
    ask: recording((context, { label, other }) =>
      context.send(
        cell,
        other,
        /[05]$/.test(label) ? 'refuse' : 'mark',
        { label: `${label} from ${context.key}`, other },
        { answer: 'asked' },
      ),
    ),
    // Notes the flags on one side of `other`, and the highest key among the marks.
    survey: recording(({ entries: { flags, marks, surveys } }, { label, other }) => {
      const found = [...flags.scan({ from: other, limit: 2 }), ...marks.scan({ reverse: true, limit: 1 })];
      surveys.set(
        label,
        found.map(({ key }) => key),
      );
    }),
    later: recording((context, { label, other }) =>
      context.setTimer(label, context.now + 1000, 'mark', { label: `${label} fired`, other }),
    ),
    call: recording((context, { label }) => context.start('echo', label)),
    hold: recording((context, { label }) => context.start('echo', label, { hold: true })),
    refuse: recording((context) => context.reject('no', 'No.')),
    explode: recording(() => {
      throw new Error('Boom.');
    }),
  },
  answers: {
    asked: {
      schema,
      done: (context, _, { label }) => record(context, `${label} taken`),
      failed: (context, _, { label }) => record(context, `${label} refused`),
    },
  },
  effects: {
    echo: {
      call: defineEffect({
        backoffMs: 0,
        async run(label: string, { attempt }) {
          if (attempt === 1 && label.endsWith('3')) throw new Error('Not yet.');
          return label;
        },
      }),
      done: (context, label) => record(context, `${label} done`),
    },
  },
});

export const tally = defineProjection({
  name: 'tally',
  tables: 'create table tally (cell text primary key, marks int not null default 0, flags int not null default 0)',
  sources: { marks: cell.collections.marks, flags: cell.collections.flags },
  apply(changes, out) {
    for (const [column, list] of Object.entries(changes)) {
      for (const { actorKey, before, after } of list) {
        out.add('tally', { cell: actorKey }, { [column]: Number(after !== undefined) - Number(before !== undefined) });
      }
    }
  },
});

export const app = assembleApp({ partitions: 3, features: [{ name: 'cells', actors: [cell], projections: [tally] }] });
