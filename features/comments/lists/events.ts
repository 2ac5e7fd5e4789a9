// What a target's channel says of its comments. History keeps only their ids, so it never holds what was taken back.
import { type ChannelEvent, type ChannelRule, rootIdOf } from '../../../index.ts';
import { loadProfiles } from '../../profiles/index.ts';
import { targetChannelRule } from '../../targets/index.ts';
import { extrasOf } from '../extras.ts';
import { type Found, namedIn, plainComment } from '../shape.ts';
import { loadListed } from './pages.ts';

/** Past this many, a reload is less work for both sides. */
const MAX_RESTORED = 2000;

type Kind = 'comment.added' | 'comment.edited';
const hasContent = ({ kind }: ChannelEvent) => kind === 'comment.added' || kind === 'comment.edited';

export function contentEvent(kind: Kind, found: Found): ChannelEvent {
  const comment = plainComment(found);
  const { id, text, editedAt, replyTo } = comment;
  if (kind === 'comment.edited') return { kind, id, rootId: rootIdOf(id), text, ...extrasOf(found), editedAt };
  // The parent's author may have been renamed since, which a projection cannot look up.
  return { kind, ...comment, replyTo: replyTo && { id: replyTo.id } };
}

export const targetChannelWithComments: ChannelRule = {
  ...targetChannelRule,
  async restore(events, { key: target, node }) {
    const ids = [...new Set(events.filter(hasContent).map(({ id }) => id as string))];
    if (ids.length === 0) return events;
    if (ids.length > MAX_RESTORED) return undefined;
    const { found } = await loadListed(node.db, target, ids);
    const profileOf = await loadProfiles(node.db, namedIn(found));
    const byId = new Map(found.map((comment) => [comment.id, comment]));
    // Its replies may follow, and no event can add a placeholder for them to stand under.
    if (
      events.some(
        ({ kind, id }) => kind === 'comment.added' && byId.has(id as string) && !byId.get(id as string)?.author,
      )
    )
      return undefined;
    return events.flatMap((event) => {
      if (!hasContent(event)) return event;
      const comment = byId.get(event.id as string);
      if (!comment?.author) return [];
      const { id, name, picture } = profileOf(comment.author.id, comment.author);
      return contentEvent(event.kind as Kind, { ...comment, author: { id, name, picture } });
    });
  },
};
