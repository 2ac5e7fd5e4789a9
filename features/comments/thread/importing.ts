// Comments and likes from another system. They keep their times and statuses, and nobody is told of them.

import { type Static, Type } from '../../../index.ts';
import { Marks, Nullable, sendReceipt, TargetId, Ticket } from '../../common/index.ts';
import { Extras, extrasOf } from '../extras.ts';
import { saveComment } from './save.ts';
import { PLACES_PER_MS, STATUSES, type StoredComment, type ThreadContext, timeOf, userKey } from './stored.ts';

const Text = Nullable(Type.String());
const Imported = Type.Object({
  ticket: Ticket,
  id: Type.String(),
  target: TargetId,
  parentId: Text,
  author: Type.Object({ id: Type.String(), name: Text, picture: Text }),
  text: Type.String(),
  ...Extras.properties,
  status: Type.Enum(STATUSES),
  place: Type.Integer(),
  editedAt: Nullable(Type.Integer()),
});
export const ImportedComments = Type.Object({ items: Type.Array(Imported) });
export const ImportedLikes = Type.Object({ id: Type.String(), ...Marks.properties });

/** Sources tell time in seconds, so a reply may share its parent's instant. */
function placeAfter(parent: StoredComment | undefined, place: number): number {
  if (!parent || timeOf(parent.place) !== timeOf(place)) return place;
  return Math.min(Math.max(place, parent.place + 1), (timeOf(place) + 1) * PLACES_PER_MS - 1);
}

function add(context: ThreadContext, given: Static<typeof Imported>, parent: StoredComment | undefined): void {
  const { id, target, parentId, author, text, status, editedAt } = given;
  const place = placeAfter(parent, given.place);
  context.state.target = target;
  context.state.lastPlace = Math.max(place, context.state.lastPlace);
  const content =
    status === 'deleted'
      ? { text: '', author: { id: author.id, name: null, picture: null }, replyTo: null }
      : { text, ...extrasOf(given), author, replyTo: parent?.status === 'visible' ? parent.author : null };
  const comment: StoredComment = {
    target,
    parentId,
    ...content,
    status,
    holds: status === 'held' ? ['approval'] : [],
    place,
    editedAt,
    editCount: 0,
    isListed: false,
    withdrawals: 0,
    reportCount: 0,
    isAnnounced: true,
  };
  saveComment(context, id, comment, true);
}

export function importComments(context: ThreadContext, { items }: Static<typeof ImportedComments>): void {
  const { comments } = context.entries;
  for (const item of items) {
    const { ticket, id, parentId, place } = item;
    const parent = parentId === null ? undefined : comments.get(parentId);
    if (parentId !== null && !(parent && context.entries.tallies.has(context.key))) {
      sendReceipt(context, ticket, { refusal: 'no_parent' });
      continue;
    }
    if (!comments.has(id)) add(context, item, parent);
    sendReceipt(context, ticket, { comment: { id, createdAt: timeOf(place) } });
  }
}

export function importLikes(context: ThreadContext, { id, items }: Static<typeof ImportedLikes>): void {
  const { tallies, likes } = context.entries;
  const stored = tallies.get(id);
  const tally = stored?.status === 'deleted' ? undefined : stored;
  for (const { ticket, userId, at } of items) {
    const wasThere = likes.has(userKey(id, userId));
    sendReceipt(context, ticket, tally ? { wasThere } : { refusal: 'no_comment' });
    if (!tally || wasThere) continue;
    likes.set(userKey(id, userId), at);
    tally.likes++;
  }
  if (tally) tallies.set(id, tally);
}
