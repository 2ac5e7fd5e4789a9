import { defineRoute, defineView, type Sql, Type } from '../../../index.ts';
import { defineCursors, ListOf, listQuery, Whole } from '../../common/index.ts';
import { shed } from '../../limits/index.ts';
import { allowCaching, isPublic, loadTargetRules, OPEN_TARGET } from '../../targets/index.ts';

const PAGE_AGE_MS = 500;

const Place = Type.Tuple([Whole, Type.String()]);
const PERIODS = {
  all: { column: 'all_time', cursors: defineCursors('leaderboard', Place) },
  day: { column: 'last_day', cursors: defineCursors('dayLeaderboard', Place) },
};

type PageKey = [period: keyof typeof PERIODS, after: [likeCount: number, target: string], limit: number];

async function loadPage(sql: Sql, [period, after, limit]: PageKey) {
  const { column, cursors } = PERIODS[period];
  const rows = await sql.query<{ id: string; likeCount: number }>(
    `select target as id, ${column} as "likeCount" from target_like_counts
     where unlisted = 0 and ${column} > 0 and (-${column}, target) > (-$1::bigint, $2) order by -${column}, target limit $3`,
    [...after, limit + 1],
  );
  // The table may trail a restriction.
  const rules = await loadTargetRules(
    sql,
    rows.map(({ id }) => id),
  );
  const shown = rows.filter((_, index) => rules[index] && isPublic(rules[index]));
  const last = shown.slice(0, limit).at(-1);
  const nextCursor = rows.length > limit ? cursors.write(last ? [last.likeCount, last.id] : after) : null;
  return { items: shown.slice(0, limit), nextCursor };
}

const pages = defineView({
  name: 'leaderboard',
  // Every like could change it, so it goes by age alone: nothing raises this channel.
  maxAgeMs: PAGE_AGE_MS,
  channel: (_: PageKey) => 'leaderboard:all',
  load: (sql, requests) => Promise.all(requests.map(({ key }) => loadPage(sql, key))),
});

export const leaderboardRoute = defineRoute({
  path: '/v1/leaderboard',
  summary: 'List public targets, most liked first, for all time or the last day',
  allow: 'anyone',
  query: Type.Object({ period: Type.Enum(['all', 'day'], { default: 'all' }), ...listQuery }),
  response: ListOf(Type.Object({ id: Type.String(), likeCount: Type.Integer({ description: 'In the period.' }) })),
  handle(request) {
    const { period, cursor, limit } = request.query;
    const after = PERIODS[period].cursors.read(cursor);
    if (after) shed(request.node, 'deepPages');
    allowCaching(request, OPEN_TARGET);
    return request.node.views.get(pages, [period, after ?? [Number.MAX_SAFE_INTEGER, ''], limit]);
  },
});
