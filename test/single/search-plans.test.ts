import { afterAll, beforeAll, expect, test } from 'vitest';
import { FIRST_SCAN, LONG_SCAN, MAX_CANDIDATES, searchVisible } from '../../features/comments/search/bounded.ts';
import { searchPage } from '../../features/comments/search/filter.ts';
import { searchProjection } from '../../features/comments/search/projection.ts';
import { openInMemory } from '../../platform/database/embedded/in-memory.ts';

const LIMIT = 20;
const SIZE = 30_000;
let db;

// One author has a third of the comments and one target has half. Only old ones are held, or have the word "early".
beforeAll(async () => {
  db = await openInMemory();
  await db.transaction((tx) =>
    tx.script(`${searchProjection.tables};
      insert into comment_search
      select n, case when n % 2 = 0 then 'viral' else 'page' || n / 20 end,
        case when n % 3 = 0 then 'busy' else 'user' || n / 20 end, n, case when held then 'held' else 'visible' end, held,
        concat('the:1 cat:3', case when n % 5000 = 0 then ' rare:2' end, case when n <= 12000 then ' early:4' end)::tsvector
      from generate_series(1, ${SIZE}) n, lateral (select n % 2 = 1 and n < 4000 as held) chosen;
      insert into unlisted_targets values ('viral');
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

const nodesOf = (node) => [node, ...(node.Plans ?? []).flatMap(nodesOf)];

/** What the search finds, and how many rows of comments each of its queries reads. */
async function search(q: string, target?: string, before = [SIZE + 1, '']) {
  const reads = [];
  async function query(text, params) {
    const [{ Plan }] = (await db.query(`explain (analyze, format json) ${text}`, params))[0]['QUERY PLAN'];
    const scans = nodesOf(Plan).filter((node) => node['Relation Name']?.startsWith('comment_search'));
    expect(scans.map((node) => node['Node Type'])).not.toContain('Seq Scan');
    reads.push(
      scans.reduce(
        (sum, node) =>
          sum +
          node['Actual Loops'] *
            (node['Actual Rows'] +
              (node['Rows Removed by Filter'] ?? 0) +
              (node['Rows Removed by Index Recheck'] ?? 0)),
        0,
      ),
    );
    return db.query(text, params);
  }
  return { ...(await searchVisible({ query }, { q, target, before, limit: LIMIT })), reads };
}

test.each([
  ['a common word', 'the', undefined, LIMIT, [3 * LIMIT]],
  ['a common word under a big target', 'the', 'viral', LIMIT, [LIMIT]],
  ['a rare word', 'rare', 'viral', SIZE / 5000, [FIRST_SCAN, 0]],
  ['a word that only a restricted target has', 'rare', undefined, 0, [FIRST_SCAN, 0]],
  ['a word that was once common', 'early', undefined, 0, [FIRST_SCAN, MAX_CANDIDATES, LONG_SCAN]],
  ['a missing word under a small target', 'dog', 'page1499', 0, [0]],
])("a reader's search for %s reads a bounded number of rows", async (_, q, target, count, bounds) => {
  const { ids, reads } = await search(q, target);
  expect([ids.length, reads.length]).toEqual([count, bounds.length]);
  for (const [step, bound] of bounds.entries()) expect(reads[step]).toBeLessThan(bound + LIMIT);
});

test('a search that stops at its bound goes on from there, and misses nothing', async () => {
  const { ids, next } = await search('early');
  expect([ids, (await search('early', undefined, next)).ids.slice(0, 2)]).toEqual([[], ['11999', '11997']]);
  expect((await search('rare')).next).toBeUndefined();
});
