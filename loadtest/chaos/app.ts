// What the nodes run: every standard feature, and journals, which write down what they are given and judge nothing.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { defineIntent, standardFeatures } from '../../features/index.ts';
import {
  defineActor,
  defineConfig,
  defineFeature,
  defineProjection,
  defineRoute,
  defineView,
  Type,
} from '../../index.ts';
import { extend, type Runs } from './runs.ts';

export type Journal = Record<string, Runs>;

const { CHAOS_PROJECTION_THROWS = '', CHAOS_MIGRATIONS, CHAOS_SETTINGS = '{}' } = process.env;
const line = { writer: Type.String(), number: Type.Integer() };
const Line = Type.Object(line);

function write({ state }: { state: Journal }, { writer, number }: { writer: string; number: number }): void {
  state[writer] = extend(state[writer] ?? [], number);
}

const journal = defineActor({
  name: 'journal',
  state: (): Journal => ({}),
  messages: {
    write: { allow: 'user', schema: Line, handle: write },
    announce: {
      allow: 'user',
      schema: Line,
      handle(context, given) {
        write(context, given);
        context.publish(`journal:${given.writer}`, { kind: 'written', number: given.number });
      },
    },
    relay: {
      allow: 'user',
      schema: Type.Object({ ...line, to: Type.String() }),
      handle: (context, { to, ...given }): void => context.send(journal, to, 'write', given),
    },
    delay: {
      allow: 'user',
      schema: Type.Object({ ...line, dueAt: Type.Integer() }),
      handle: (context, { dueAt, ...given }) =>
        context.setTimer(`${given.writer}/${given.number}`, dueAt, 'write', given),
    },
    probe: { allow: 'user', schema: Type.Object({}), handle() {} },
    loop: {
      allow: 'user',
      schema: Type.Object({}),
      handle() {
        for (;;);
      },
    },
    hoard: {
      allow: 'user',
      schema: Type.Object({}),
      handle() {
        for (const ballast = []; ; ) ballast.push(new Array(100_000).fill(0.5));
      },
    },
  },
});

const total = defineView({
  name: 'total',
  channel: () => 'total:all',
  async load(sql, requests) {
    const [row] = await sql.query<{ count: number }>('select count from line_totals');
    return requests.map(() => ({ count: row?.count ?? 0 }));
  },
});

const lineCount = (held: Journal = {}) =>
  Object.values(held)
    .flat()
    .reduce((sum, [first, last]) => sum + last - first + 1, 0);

// It adds differences, so a change that is projected twice or never stays visible for good.
const lineTotals = defineProjection({
  name: 'line-totals',
  tables: 'create table line_totals (name text primary key, count bigint not null default 0)',
  sources: { journals: journal.state },
  channels: ['total'],
  apply({ journals }, out) {
    if (existsSync(CHAOS_PROJECTION_THROWS)) throw new Error('as asked');
    for (const { before, after } of journals) {
      out.add('line_totals', { name: 'all' }, { count: lineCount(after) - lineCount(before) });
    }
    out.publish('total:all');
    out.warm(total, 'all');
  },
});

const readable = { allow: 'anyone', response: Type.Unknown() } as const;

const journals = defineFeature({
  name: 'journals',
  actors: [journal],
  projections: [lineTotals],
  migrations: CHAOS_MIGRATIONS ? pathToFileURL(CHAOS_MIGRATIONS) : undefined,
  channels: [{ kind: 'journal', allow: () => true }],
  routes: [
    defineRoute({
      ...readable,
      path: '/journals/:key',
      summary: 'Read a journal',
      params: Type.Object({ key: Type.String() }),
      handle: async ({ node, params }) => (await node.read(journal.state, params.key)) ?? {},
    }),
    defineRoute({
      method: 'POST',
      path: '/journals/:key',
      summary: 'Append an event for each of some numbers, which costs far less than a request for each',
      allow: 'user',
      params: Type.Object({ key: Type.String() }),
      body: Type.Object({ writer: Type.String(), numbers: Type.Array(Type.Integer()) }),
      response: Type.Object({}),
      async handle({ node, params, body: { writer, numbers } }) {
        await Promise.all(numbers.map((number) => node.submit(journal.to(params.key, 'write', { writer, number }))));
        return {};
      },
    }),
    defineRoute({
      ...readable,
      path: '/total',
      summary: 'Count the lines of all journals',
      handle: ({ node }) => node.views.get(total, 'all'),
    }),
  ],
});

export default defineConfig({
  features: [...standardFeatures, journals],
  limits: false,
  support: {
    intents: {
      orderStatus: defineIntent({
        phrases: ['where is my order', 'where is order 1234', 'track my parcel', 'has my order shipped'],
        slots: { order: { pattern: /\d+/, prompt: 'Which order?' } },
        lookups: { order: { run: async ({ slots }) => ({ number: slots.order }) } },
        reply: '{results.order.number}',
      }),
    },
  },
  ...JSON.parse(CHAOS_SETTINGS),
});
