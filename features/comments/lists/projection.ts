import { type Change, defineProjection, type Output, rootIdOf } from '../../../index.ts';
import { targetChannel } from '../../targets/index.ts';
import type { HotWeights } from '../settings.ts';
import { contentOf } from '../shape.ts';
import type { StoredComment, Tally } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';
import { countsView } from './counts.ts';
import { contentEvent } from './events.ts';
import { type PagesView, pageKey } from './pages.ts';
import { listTables } from './tables.ts';

const rootColumn = ({ actorKey, key }: Change<unknown>) => (key === actorKey ? null : actorKey);
const publicPart = (comment?: StoredComment) => (comment?.isListed ? contentOf(comment) : undefined);
const isVisible = (comment?: StoredComment) => comment?.status === 'visible';

/** A change of status always comes with the comment's tally. */
function publish({ key: id, before, after }: Change<StoredComment>, tally: Tally | undefined, out: Output): void {
  const { target, place } = (after ?? before) as StoredComment;
  const channel = targetChannel(target);
  if (!after || !isVisible(after))
    return out.publish(channel, {
      kind: 'comment.removed',
      id,
      rootId: rootIdOf(id),
      isPlaceholder: !!after?.isListed,
    });
  const { likes = 0, replies = 0 } = tally ?? {};
  const kind = isVisible(before) ? 'comment.edited' : 'comment.added';
  const found = {
    id,
    target,
    place,
    likes,
    replies,
    ...contentOf(after),
    replyTo: after.isOrphan ? null : after.replyTo,
  };
  out.publish(channel, contentEvent(kind, found), { kind, id });
}

/** Gives the target if anything public changed. */
function applyComment(change: Change<StoredComment>, tally: Tally | undefined, out: Output): string | undefined {
  const { key: id, before, after } = change;
  const { target, place } = (after ?? before) as StoredComment;
  out.add(
    'comment_counts',
    { target },
    {
      visible: Number(isVisible(after)) - Number(isVisible(before)),
      withdrawals: (after?.withdrawals ?? 0) - (before?.withdrawals ?? 0),
    },
  );
  const content = publicPart(after);
  if (JSON.stringify(content) === JSON.stringify(publicPart(before))) return undefined;
  if (content) out.upsert('comments', { id, target }, { root_id: rootColumn(change), place, content });
  else out.delete('comments', { id, target });
  publish(change, tally, out);
  return target;
}

function applyTally(change: Change<Tally>, out: Output): string | undefined {
  const { key: id, actorKey: rootId, before, after } = change;
  if (!after?.isListed) {
    if (before?.isListed) out.delete('comment_ranks', { id, target: before.target });
    return undefined;
  }
  const { target, place, likes, replies } = after;
  if (before?.isListed && before.likes === likes && before.replies === replies) return undefined;
  if (before?.isListed) out.update('comment_ranks', { id, target }, { likes, replies });
  else out.upsert('comment_ranks', { id, target }, { root_id: rootColumn(change), place, likes, replies });
  if (before?.isListed || after.status !== 'visible') {
    out.publish(targetChannel(target), { kind: 'comment.counts', id, rootId, likeCount: likes, replyCount: replies });
  }
  return target;
}

export function createListsProjection(weights: HotWeights, pages: PagesView) {
  return defineProjection({
    name: 'comment-lists',
    tables: listTables(weights),
    sources: { comments: thread.collections.comments, tallies: thread.collections.tallies },
    channels: ['target'],
    apply({ comments, tallies }, out) {
      const tallyOf = new Map(comments.length > 0 ? tallies.map(({ key, after }) => [key, after]) : []);
      const recounted = new Set(comments.map((change) => applyComment(change, tallyOf.get(change.key), out)));
      const reranked = tallies.map((change) => applyTally(change, out));
      for (const target of new Set([...recounted, ...reranked])) {
        if (target === undefined) continue;
        if (recounted.has(target)) out.warm(countsView, target);
        out.warm(pages, pageKey({ target, order: 'hot' }), 'ifRead');
      }
    },
  });
}
