// What webhooks, sinks and adopters' projections learn of comments. docs/acts.md promises these shapes.

import { rootIdOf } from '../../../index.ts';
import { targetChannel } from '../../targets/index.ts';
import { type Extras, extrasOf } from '../extras.ts';
import { type Status, type StoredComment, type ThreadContext, timeOf } from './stored.ts';

/** Only a visible comment has its author, text, attachments and data. Times are milliseconds since 1970. */
export interface PublicComment extends Extras {
  id: string;
  target: string;
  rootId: string;
  parentId: string | null;
  status: Status;
  authorId: string | null;
  text: string | null;
  createdAt: number;
  editedAt: number | null;
}

export function publicComment(id: string, comment: StoredComment): PublicComment {
  const { target, parentId, status, author, text, place, editedAt } = comment;
  const shown =
    status === 'visible' ? { authorId: author.id, text, ...extrasOf(comment) } : { authorId: null, text: null };
  return { id, target, rootId: rootIdOf(id), parentId, status, createdAt: timeOf(place), editedAt, ...shown };
}

/**
 * Under its author's name, whoever caused it, so that their erasure finds the text while it waits.
 * A removal is nobody's, since a receiver that missed it would keep the text.
 */
export function emitComment(context: ThreadContext, kind: string, id: string, comment: StoredComment): void {
  const authorId = comment.status === 'visible' ? comment.author.id : null;
  context.emit(targetChannel(comment.target), { kind, comment: publicComment(id, comment) }, authorId);
}

export function emitNewStatus(context: ThreadContext, id: string, comment: StoredComment, isNew: boolean): void {
  const kind = comment.status === 'visible' ? 'comment.added' : isNew ? 'comment.held' : 'comment.removed';
  emitComment(context, kind, id, comment);
}
