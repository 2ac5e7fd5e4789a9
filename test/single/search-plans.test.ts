import { afterAll, beforeAll, expect, test } from 'vitest';
import { searchProjection } from '../../features/comments/moderation/projections.ts';
import { searchPage } from '../../features/comments/search/filter.ts';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';

const LIMIT = 20;
let db;

// One author has a third of the comments and one target has half. Only old ones are held.
beforeAll(async () => {
  db = await openInMemory();
  await db.transaction((tx) =>
    tx.script(`${searchProjection.tables};
      insert into comment_search
      select n, case when n % 2 = 0 then 'viral' else 'page' || n / 20 end,
        case when n % 3 = 0 then 'busy' else 'user' || n / 20 end, n, case when held then 'held' else 'visible' end, held, ''
      from generate_series(1, 8000) n, lateral (select n % 2 = 1 and n < 4000 as held) chosen;
      analyze comment_search`),
  );
});
afterAll(() => db.close());

const rowsRead = (node) =>
  node.Plans
    ? node.Plans.reduce((sum, child) => sum + rowsRead(child), node['Rows Removed by Filter'] ?? 0)
    : node['Actual Rows'] + (node['Rows Removed by Filter'] ?? 0);

test('a page of held comments reads about a page of rows, however many others are newer', async () => {
  let plan;
  async function query(text, params) {
    [plan] = (await db.query(`explain (analyze, format json) ${text}`, params))[0]['QUERY PLAN'];
    return [];
  }
  await searchPage({ query }, { statuses: ['held'] }, 'desc', { limit: LIMIT });
  expect(rowsRead(plan.Plan)).toBeLessThan(3 * LIMIT);
});
