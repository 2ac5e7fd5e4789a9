import { defineView, prepared, type Sql, type Static, Type, type View } from '../../../index.ts';
import { DEFAULT_LIMIT, ListOf } from '../../common/index.ts';
import { loadRevisions, type ProfileStamp } from '../../profiles/index.ts';
import { loadTargetRules, type TargetRules, targetChannel } from '../../targets/index.ts';
import type { HotWeights } from '../settings.ts';
import { CommentSchema, type Content, type Found, loadPresenter, namedIn } from '../shape.ts';
import { hotRanking, RANKED_COUNT } from './hot.ts';
import { firstRows } from './tables.ts';
import { cursorsOf, nextIds, type Position, startWith, type Walk } from './walk.ts';

const PREVIEW_COUNT = 3;
/** Neither the passing of time nor a new name raises a target's version, so a page is checked for both this often. */
const PAGE_AGE_MS = 500;
const LONGEST_RENEWAL_MS = 600_000;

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

type Row = Omit<Found, keyof Content> & {
  content: Content | null;
  previewOf: string | null;
  isOrphan: boolean;
  revision: number;
};

// One statement, so that the revision is that of the rows. Each limit makes its lookup use an index.
const ROWS = prepared(`select revision, found.* from (
    select coalesce(max(withdrawals), 0) as revision from comment_counts where target = $1) counts
  left join (
    select turn, preview_of as "previewOf", ranked.*, shown.* from (
      select id, turn, null as preview_of from unnest($2::text[]) with ordinality as listed(id, turn)
      union all
      select liked.id, 0, root.id from unnest($3::text[]) as root(id), lateral (
        select id from comment_ranks where target = $1 and root_id = root.id
        order by likes desc, place, id ${firstRows(PREVIEW_COUNT)}) liked
    ) wanted,
    lateral (select id, target, place, likes, replies from comment_ranks where id = wanted.id and target = $1 limit 1) ranked,
    lateral (select content, root_id is not null and not exists (
        select from comments parent where parent.id = own.content ->> 'parentId' and parent.target = $1
          and parent.content ->> 'status' = 'visible' offset 0) as "isOrphan"
      from comments own where id = wanted.id and target = $1 limit 1) shown
  ) found on true order by turn, likes desc, place, id`);

/** The listed ones among these comments, and the most liked replies under those in `previewed`. */
export async function loadListed(sql: Sql, target: string, ids: readonly string[], previewed: readonly string[] = []) {
  const rows = await sql.query<Row>(ROWS, [target, ids, previewed]);
  const found = rows.flatMap(({ content, isOrphan, ...row }) =>
    content ? [{ ...row, ...content, replyTo: isOrphan ? null : content.replyTo }] : [],
  );
  return { found, revision: rows[0]?.revision ?? 0 };
}

async function loadPinned(sql: Sql, target: string, { pinnedId }: TargetRules): Promise<string[]> {
  if (pinnedId === null) return [];
  const [row] = await sql.query<{ content: Content }>('select content from comments where id = $1 and target = $2', [
    pinnedId,
    target,
  ]);
  return row?.content.status === 'visible' ? [pinnedId] : [];
}

/** What a page rests on besides its target's version. */
type Proof = [stableUntil: number, profiles: ProfileStamp];

export function createPagesView(weights: HotWeights): PagesView {
  const loadHottest = hotRanking(weights);

  async function locate(sql: Sql, walk: Walk, rules: TargetRules, now: number) {
    const { target, order, cursor } = walk;
    const lasting = (position: Position) => ({ position, stableUntil: Number.POSITIVE_INFINITY });
    if (cursor !== undefined) return lasting(cursorsOf(walk).read(cursor));
    if (order === 'replies') return lasting(startWith([]));
    const pinned = await loadPinned(sql, target, rules);
    if (order !== 'hot') return lasting(startWith(pinned));
    const { ids, stableUntil } = await loadHottest(sql, target, now);
    return { position: startWith([...new Set([...pinned, ...ids])], ids.length === RANKED_COUNT), stableUntil };
  }

  async function loadRows(sql: Sql, walk: Walk, rules: TargetRules, now: number) {
    const { position, stableUntil } = await locate(sql, walk, rules, now);
    const { ids, nextCursor } = await nextIds(sql, walk, position);
    return { ...(await loadListed(sql, walk.target, ids, walk.rootId ? [] : ids)), rules, nextCursor, stableUntil };
  }

  return defineView<Walk, CommentPage, Proof>({
    name: 'comment-pages',
    maxAgeMs: PAGE_AGE_MS,
    revision: (page) => page.revision,
    channel: ({ target }) => targetChannel(target),
    async load(sql, requests, now) {
      const targets = requests.map(({ key }) => key.target);
      const [allRules, revisions] = await Promise.all([loadTargetRules(sql, targets), loadRevisions(sql, now)]);
      const loaded = await Promise.all(
        requests.map(async (request, index) => ({
          request,
          ...(await loadRows(sql, request.key, allRules[index] as TargetRules, now)),
        })),
      );
      const toComment = await loadPresenter(
        sql,
        loaded.flatMap(({ found }) => found),
      );
      return loaded.map(({ request, found, rules, nextCursor, stableUntil, revision }) => {
        request.keep([Math.min(stableUntil, now + LONGEST_RENEWAL_MS), revisions.stamp(namedIn(found))]);
        const under = (rootId: string | null) =>
          found.filter(({ previewOf }) => previewOf === rootId).map((row) => toComment(row, rules));
        const items = under(null).map((comment) => ({ ...comment, replies: under(comment.id) }));
        return { items, nextCursor, revision, cursor: request.cursor };
      });
    },
    async renew(sql, proofs, now) {
      const revisions = await loadRevisions(sql, now);
      return proofs.map(([stableUntil, profiles]) => now < stableUntil && revisions.matches(profiles));
    },
  });
}
