import { prepared, type Sql } from '../../../index.ts';
import type { HotWeights } from '../settings.ts';
import { PLACES_PER_MS } from '../thread/stored.ts';
import { engagement, firstRows } from './tables.ts';

export const RANKED_COUNT = 100;
/** The one after the last tells how soon the top can change. */
const FETCHED_COUNT = RANKED_COUNT + 1;

/**
 * The exact top of `engagement + freshness`, without a scan. Among comments of one level of engagement, newer always
 * ranks higher, so it is enough to visit each level that can still reach the top and take its newest few.
 */
function hotQuery(weights: HotWeights): string {
  const { freshnessWeight, halfLifeMs } = weights;
  const level = engagement(weights);
  // Postgres refuses a power that underflows.
  const freshness = `${freshnessWeight} * power(0.5::float8,
    least(1000, greatest(0, $2::float8 - place / ${PLACES_PER_MS}) / ${halfLifeMs}))`;
  const best = (count: number, condition = 'true') => `
    select id, place, ${level} as level, ${level} + ${freshness} as score from comment_ranks
    where target = $1 and root_id is null and ${condition} order by ${level} desc, place desc, id desc ${firstRows(count)}`;
  const freshnessOfNewest = (skipped: number) =>
    `(select ${freshness} from (select place from comments where target = $1 and root_id is null
      order by place desc offset ${skipped} ${firstRows(1)}) newest)`;
  // The margin covers rounding.
  const missing = '(floor_score - heads.level - 1e-6)';
  const oldestPlace = `case when ${missing} <= 0 then 0
    else ($2::float8 - 1 - ${halfLifeMs} * ln(${freshnessWeight} / ${missing}) / ln(2::float8))::bigint * ${PLACES_PER_MS} end`;

  return `with recursive
    leaders as materialized (${best(FETCHED_COUNT)}),
    -- A score that enough comments reach, and the lowest level from which the newest comment could reach it.
    first_bound as materialized (
      select floor_score, top_level, floor(floor_score - ${freshnessOfNewest(0)})::bigint as lowest_level from (
        select greatest(min(score), ${freshnessOfNewest(FETCHED_COUNT - 1)}) as floor_score, min(level) as top_level
        from leaders having count(*) = ${FETCHED_COUNT}) bound),
    heads as (
      select head.* from first_bound, lateral (${best(1, `${level} = top_level`)}) head
      union all
      select head.* from heads, lateral (
        ${best(1, `${level} < heads.level and ${level} >= (select lowest_level from first_bound)`)}) head),
    second_bound as materialized (
      select greatest(floor_score, (select score from (table leaders union table heads) known
        order by score desc offset ${FETCHED_COUNT - 1} limit 1)) as floor_score from first_bound),
    contenders as materialized (
      select level, ${oldestPlace} as oldest_place from heads, second_bound where score >= floor_score)
    select id, level, score, max(level) over (order by score, place, id) as "topLevelFromHere" from (
      table leaders
      union
      select found.* from contenders, lateral (
        ${best(FETCHED_COUNT, `${level} = contenders.level and place >= oldest_place`)}) found
    ) candidates order by score desc, place desc, id desc limit ${FETCHED_COUNT}`;
}

interface Ranked {
  id: string;
  level: number;
  score: number;
  /** The highest level among this comment and all that rank below it. */
  topLevelFromHere: number;
}

/** How long time alone leaves this order as it is. All freshness decays alike, so only a higher level can overtake. */
export function stableForMs(ranked: readonly Ranked[], { freshnessWeight, halfLifeMs }: HotWeights): number {
  let halvings = Number.POSITIVE_INFINITY;
  for (const [index, above] of ranked.entries()) {
    const freshness = above.score - above.level;
    // Its time is ahead of this node's clock, so it has not begun to decay.
    if (freshnessWeight > 0 && freshness >= freshnessWeight) return 0;
    const below = ranked[index + 1];
    const isLast = index === RANKED_COUNT - 1;
    if (!below || (isLast ? below.topLevelFromHere : below.level) <= above.level) continue;
    // Of those outside the top, it is known only that their scores are at most this one's, and fall.
    const [lead, gap] = isLast
      ? [freshness, below.score - above.level]
      : [freshness - (below.score - below.level), below.level - above.level];
    halvings = Math.min(halvings, lead > gap ? Math.log2(lead / gap) : 0);
  }
  return halvings * halfLifeMs;
}

export function hotRanking(weights: HotWeights) {
  const query = prepared(hotQuery(weights));
  return async (sql: Sql, target: string, now: number): Promise<{ ids: string[]; stableUntil: number }> => {
    const ranked = await sql.query<Ranked>(query, [target, now]);
    return { ids: ranked.slice(0, RANKED_COUNT).map(({ id }) => id), stableUntil: now + stableForMs(ranked, weights) };
  };
}
