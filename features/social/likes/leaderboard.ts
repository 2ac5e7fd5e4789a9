import { defineRoute, defineView, type Sql, Type } from '../../../index.ts';
import { defineCursors, ListOf, listQuery, toList, Whole } from '../../common/index.ts';
import { shed } from '../../limits/index.ts';
import { allowCaching, isPublic, loadTargetRules, OPEN_TARGET } from '../../targets/index.ts';

const PAGE_AGE_MS = 500;
/** A page reads this many rows in turn until it is full. The board ends at a longer run of targets that are not public. */
const ROUNDS = [0, 500, 2500, 10_000];

const Place = Type.Tuple([Whole, Type.String()]);
const PERIODS = {
  all: { column: 'all_time', cursors: defineCursors('leaderboard', Place) },
  day: { column: 'last_day', cursors: defineCursors('dayLeaderboard', Place) },
};

type PageKey = [period: keyof typeof PERIODS, after: [likeCount: number, target: string], limit: number];

interface Standing {
  id: string;
  likeCount: number;
}

async function loadPage(sql: Sql, [period, start, limit]: PageKey) {
  const { column, cursors } = PERIODS[period];
  const shown: Standing[] = [];
  let after = start;
  for (const extra of ROUNDS) {
    const size = limit + 1 + extra;
    const rows = await sql.query<Standing>(
      `select target as id, ${column} as "likeCount" from target_like_counts
       where ${column} > 0 and (-${column}, target) > (-$1::bigint, $2) order by -${column}, target limit $3`,
      [...after, size],
    );
    const ids = rows.map(({ id }) => id);
    const isShown = (await loadTargetRules(sql, ids)).map(isPublic);
    shown.push(...rows.filter((_, index) => isShown[index]));
    const last = rows[size - 1];
    if (!last || shown.length > limit) break;
    after = [last.likeCount, last.id];
  }
  return toList(shown, limit, ({ likeCount, id }) => cursors.write([likeCount, id]));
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
