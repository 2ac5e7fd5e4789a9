import { defineView, type Sql, type Static, Type, type View } from '../../../index.ts';
import { DEFAULT_LIMIT, ListOf } from '../../common/index.ts';
import type { HotWeights } from '../settings.ts';
import { CommentSchema, type Content, type Found, loadPresenter } from '../shape.ts';
import { loadTargetRules } from '../targets/access.ts';
import { type TargetRules, targetChannel } from '../targets/target.ts';
import { loadHottest, RANKED_COUNT } from './hot.ts';
import { firstRows } from './tables.ts';
import { cursorsOf, nextIds, type Position, startWith, type Walk } from './walk.ts';

const PREVIEW_COUNT = 3;
/** Neither the passing of time nor a new name raises a target's version. */
const PAGE_AGE_MS = 500;

export const CommentPage = Type.Object({
  ...ListOf(Type.Object({ ...CommentSchema.properties, replies: Type.Array(CommentSchema) })).properties,
  cursor: Type.String({ description: "Subscribe to the target's channel from here." }),
  revision: Type.Integer({ description: 'Rises when a comment under the target is edited or removed.' }),
});
export type CommentPage = Static<typeof CommentPage>;
export type PagesView = View<Walk, CommentPage>;

/** Every key is made here, since the order of its properties is part of a page's name. */
export function pageKey({ target, order, limit = DEFAULT_LIMIT, cursor, rootId }: Omit<Walk, 'limit'> & Partial<Walk>) {
  return { target, order, limit, cursor, rootId };
}

type Row = Omit<Found, keyof Content> & { content: Content | null; previewOf: string | null; revision: number };

// One statement, so that the revision is that of the rows. Each limit makes its lookup use an index.
const ROWS = `select revision, found.* from (
    select coalesce(max(withdrawals), 0) as revision from comment_counts where target = $1) counts
  left join (
    select turn, preview_of as "previewOf", ranked.*, content from (
      select id, turn, null as preview_of from unnest($2::text[]) with ordinality as listed(id, turn)
      union all
      select liked.id, 0, root.id from unnest($3::text[]) as root(id), lateral (
        select id from comment_ranks where target = $1 and root_id = root.id
        order by likes desc, place, id ${firstRows(PREVIEW_COUNT)}) liked
    ) wanted,
    lateral (select id, target, place, likes, replies from comment_ranks where id = wanted.id and target = $1 limit 1) ranked,
    lateral (select content from comments where id = wanted.id and target = $1 limit 1) shown
  ) found on true order by turn, likes desc, place, id`;

async function loadPinned(sql: Sql, target: string, { pinnedId }: TargetRules): Promise<string[]> {
  if (pinnedId === null) return [];
  const [row] = await sql.query<{ content: Content }>('select content from comments where id = $1 and target = $2', [
    pinnedId,
    target,
  ]);
  return row?.content.status === 'visible' ? [pinnedId] : [];
}

export function createPagesView(weights: HotWeights): PagesView {
  async function locate(sql: Sql, { target, order, cursor }: Walk, rules: TargetRules, now: number): Promise<Position> {
    if (cursor !== undefined) return cursorsOf[order].read(cursor);
    if (order === 'replies') return startWith([]);
    const pinned = await loadPinned(sql, target, rules);
    if (order !== 'hot') return startWith(pinned);
    const hottest = await loadHottest(sql, weights, target, now);
    return startWith([...new Set([...pinned, ...hottest])], hottest.length === RANKED_COUNT);
  }

  async function loadPage(sql: Sql, walk: Walk, rules: TargetRules, now: number) {
    const { ids, nextCursor } = await nextIds(sql, walk, await locate(sql, walk, rules, now));
    const rows = await sql.query<Row>(ROWS, [walk.target, ids, walk.rootId ? [] : ids]);
    const found = rows.flatMap(({ content, ...row }) => (content ? [{ ...row, ...content }] : []));
    const toComment = await loadPresenter(sql, found);
    const under = (rootId: string | null) =>
      found.filter(({ previewOf }) => previewOf === rootId).map((row) => toComment(row, rules));
    const items = under(null).map((comment) => ({ ...comment, replies: under(comment.id) }));
    return { items, nextCursor, revision: rows[0]?.revision ?? 0 };
  }

  return defineView({
    name: 'comment-pages',
    maxAgeMs: PAGE_AGE_MS,
    channel: ({ target }: Walk) => targetChannel(target),
    async load(sql, requests, now) {
      const rules = await loadTargetRules(
        sql,
        requests.map(({ key }) => key.target),
      );
      return Promise.all(
        requests.map(async ({ key, cursor }, index) => ({
          ...(await loadPage(sql, key, rules[index] as TargetRules, now)),
          cursor,
        })),
      );
    },
  });
}
