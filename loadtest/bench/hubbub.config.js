// Hubbub as it ships, with the rate limits off and two more routes, so that every mode is counted alike.
import { defineConfig, defineFeature, defineRoute, Type } from 'hubbub';
import { standardFeatures } from 'hubbub/features';
import { SUMS } from '../peers/sums.js';
import { stages } from './stages.js';

const totals = defineRoute({
  path: '/totals/:name',
  summary: 'Add up one column of the rows that lists are read from',
  allow: 'anyone',
  params: Type.Object({ name: Type.Enum(Object.keys(SUMS)) }),
  response: Type.Object({ total: Type.Number() }),
  handle: async ({ node, params }) => ({ total: Number((await node.db.query(SUMS[params.name]))[0].total) }),
});

const hurry = defineRoute({
  method: 'POST',
  path: '/hurry',
  summary: 'Bring forward what writes have left for later: gathered notices, and the expiry of outcomes',
  allow: 'anyone',
  response: Type.Object({ isDone: Type.Boolean() }),
  async handle({ node: { db, clock } }) {
    const soon = clock() + 120_000;
    await db.query(
      `update hubbub.timers set due_at = 0 where (actor, name) in (
         select actor, name from hubbub.timers where due_at between 1 and $1 for update skip locked)`,
      [soon],
    );
    await db.query(
      'update hubbub.age set milliseconds = milliseconds + 27 * 3600000 where not exists (select from hubbub.changes)',
    );
    const waiting = await db.query(
      `select from hubbub.timers where due_at < $1 union all select from hubbub.mail
       union all select from hubbub.changes union all select from hubbub.outcomes limit 1`,
      [soon],
    );
    return { isDone: waiting.length === 0 };
  },
});

export default defineConfig({
  limits: false,
  features: [...standardFeatures, defineFeature({ name: 'totals', routes: [totals, hurry] }), stages],
});
